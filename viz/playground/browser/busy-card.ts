// Where the ranks are in a run that takes long, or were when it was stopped.
import type { Location } from "../../../base/errors.ts";
import { listSome } from "../../../base/text.ts";
import { formatTime } from "../../../base/units.ts";
import { fill, h } from "../../viewer/dom.ts";
import { note } from "../../viewer/panels/widgets.ts";
import { type Loop, PROGRAM_FILE } from "../protocol.ts";
import { follow, type Session } from "./session.ts";

const MOST_NAMED = 4;

export function busyCard(session: Session, goTo: (at: Location) => void): HTMLElement {
  const card = h("section", { class: "card", id: "busy", role: "status" });

  function sentence({ line, ranks }: Loop, isOver: boolean): HTMLElement {
    const [one, many] = isOver ? ["was", "were"] : ["is", "are"];
    const who = listSome(ranks, MOST_NAMED);
    const subject = [`The code outside the rank function ${one}`, `Rank ${who} ${one}`][ranks.length];
    const place = h("button", { class: "link", click: () => goTo({ file: PROGRAM_FILE, line }) }, `line ${line}`);
    return h("p", {}, subject ?? `Ranks ${who} ${many}`, " still in the loop at ", place, ".");
  }

  follow(
    session,
    // The loops are compared as text, so that a link is not replaced under the pointer by its like.
    (state) => [JSON.stringify(state.context.loops), state.context.stoppedAt, state.matches("running")],
    (_, stoppedAt, isRunning) => {
      const { loops, errors } = session.getSnapshot().context;
      card.hidden = stoppedAt === undefined && (loops.length === 0 || (!isRunning && errors.length === 0));
      fill(
        card,
        h("h2", {}, isRunning ? "Still running" : `Stopped${stoppedAt ? ` at ${formatTime(stoppedAt)}` : ""}`),
        loops.map((loop) => sentence(loop, !isRunning)),
        loops.length > 0 &&
          note(isRunning ? "If it should have ended by now, press Stop." : "Look at what should end the loop."),
        loops.length === 0 && note("The run had not ended. Run starts it again."),
      );
    },
  );
  return card;
}

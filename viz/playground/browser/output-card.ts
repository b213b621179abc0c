import { formatCount } from "../../../base/text.ts";
import { fill, h } from "../../viewer/dom.ts";
import { MOST_OUTPUT_LINES, type OutputLine } from "../protocol.ts";
import { follow, type Session } from "./session.ts";

const ALL = "";

/** What the ranks have printed and returned, up to the moment that is shown. */
export function outputCard(session: Session): HTMLElement {
  let lines: readonly OutputLine[] = [];
  let listed: string | undefined;
  const text = h("pre", { tabindex: "0" });
  const show = () => {
    const shown = lines.filter(({ rank }) => choice.value === ALL || rank === choice.value).map((line) => line.text);
    if (lines.length === MOST_OUTPUT_LINES)
      shown.push(`(Only a run's first ${formatCount(MOST_OUTPUT_LINES)} lines are kept.)`);
    text.textContent = shown.join("\n");
  };
  const choice = h("select", { "aria-label": "Whose output", change: show });
  const card = h("section", { class: "card", id: "output" }, h("header", {}, h("h2", {}, "Output"), choice), text);
  follow(
    session,
    ({ context }) => [(context.standing ?? context.outcome?.end)?.output ?? context.output],
    (output) => {
      lines = output;
      const chosen = choice.value;
      const ranks = [...new Set(lines.flatMap(({ rank }) => rank ?? []))].sort((a, b) => Number(a) - Number(b));
      // Filling the list anew would close it, and a busy run reports several times a second.
      if (String(ranks) !== listed)
        fill(
          choice,
          h("option", { value: ALL }, "All ranks"),
          ranks.map((rank) => h("option", { value: rank }, `Rank ${rank}`)),
        );
      listed = String(ranks);
      choice.value = ranks.includes(chosen) ? chosen : ALL;
      card.hidden = lines.length === 0;
      show();
    },
  );
  return card;
}

// The list of a lesson's drafts that were set aside, from which the reader brings one back.
import { PLATFORM_FILE } from "../../../studies/lessons/machine.ts";
import { fill, h } from "../../viewer/dom.ts";
import type { Desk } from "./desk.ts";
import { type Draft, readDraft, writeDraft } from "./drafts.ts";
import type { Earlier } from "./shelf.ts";

/** The first line that neither the editors nor the lesson has, by which the reader can tell drafts apart. */
function sampleOf(draft: Draft, desk: Desk): string {
  const linesOf = ({ program, machine, sparePlatform }: Omit<Draft, "lesson" | "profiles">) =>
    `${program}\n${machine.platform ?? sparePlatform ?? ""}`.split("\n").map((line) => line.trim());
  const known = new Set(["", ...linesOf(desk.draft), ...linesOf(desk.exercise)]);
  const { ranks, bandwidth, latency, topology, platform } = draft.machine;
  const machine = platform === undefined ? `${bandwidth}, ${latency}, ${topology}` : PLATFORM_FILE;
  return linesOf(draft).find((line) => !known.has(line)) ?? `ranks: ${ranks}, ${machine}`;
}

export function earlierWork(desk: Desk): { button: HTMLElement; list: HTMLElement } {
  const list = h("ul", { id: "earlier", hidden: true, "aria-label": "Earlier work" });
  const button = h("button", { class: "link", "aria-controls": "earlier", click: () => show(Boolean(list.hidden)) });

  function item({ time, reason, json }: Earlier, draft: Draft): HTMLElement {
    const restore = () => {
      desk.restore(draft);
      show(false);
    };
    const discard = () => {
      if (confirm("Delete this version for good?")) desk.shelf.discard(draft.lesson, json);
      show(true);
    };
    const when = new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
    return h(
      "li",
      {},
      h("div", {}, h("p", { class: "note" }, `${reason} · ${when}`), h("code", {}, sampleOf(draft, desk))),
      h("button", { click: restore }, "Restore"),
      h("button", { class: "link", click: discard }, "Delete"),
    );
  }

  function show(isOpen: boolean): void {
    const current = writeDraft(desk.draft);
    const all = desk.shelf.earlier(desk.exercise.id).flatMap((each) => {
      const draft = readDraft(each.json);
      return draft && each.json !== current ? [[each, draft] as const] : [];
    });
    button.hidden = all.length === 0;
    button.textContent = `Earlier work (${all.length})`;
    list.hidden = !isOpen || all.length === 0;
    button.setAttribute("aria-expanded", String(!list.hidden));
    fill(list, isOpen && all.map(([each, draft]) => item(each, draft)));
  }

  desk.follow(() => show(false));
  addEventListener("storage", () => show(!list.hidden));
  return { button, list };
}

// What a run shows: the report's views, the paused moment, the output, or why there is no run.
import { type Diagnostic, formatLocation, type Location } from "../../../base/errors.ts";
import { capital } from "../../../base/text.ts";
import { MachineDrawing } from "../../platform/machine-svg.ts";
import { type Child, fill, h } from "../../viewer/dom.ts";
import { startViewer, type Viewer } from "../../viewer/interaction.ts";
import { note } from "../../viewer/panels/widgets.ts";
import { runViews } from "../../viewer/report.ts";
import type { ShownRun } from "../../viewer/shown-run.ts";
import { currentTheme, type Theme } from "../../viewer/theme.ts";
import { busyCard } from "./busy-card.ts";
import { momentCard } from "./moment-card.ts";
import { outputCard } from "./output-card.ts";
import { follow, type Session } from "./session.ts";

const DRAWING_WIDTH = 460;

type GoTo = (at: Location) => void;

export function describeError({ message, at, hint }: Diagnostic, goTo: GoTo): Child {
  const place = at && [h("button", { class: "link", click: () => goTo(at) }, formatLocation(at)), ": "];
  return h(
    "div",
    {},
    h("p", { class: "error" }, place, at ? message : capital(message)),
    hint && note(`Hint: ${hint}`),
  );
}

export class Results {
  readonly element = h("div", { class: "results" });
  readonly pinButton = h("button", { click: () => this.togglePin() });
  private readonly session: Session;
  private readonly goTo: GoTo;
  private readonly moment = h("div", { class: "moment" });
  private readonly output: HTMLElement;
  private readonly busy: HTMLElement;
  private viewer?: Viewer;
  private pinned?: ShownRun;
  private drawing?: MachineDrawing;

  constructor(session: Session, goTo: GoTo) {
    this.session = session;
    this.goTo = goTo;
    this.output = outputCard(session);
    this.busy = busyCard(session, goTo);
    follow(
      session,
      ({ context }) => [context.outcome, context.errors, context.outcome ? undefined : context.task],
      () => this.show(),
    );
    follow(
      session,
      ({ context }) => [context.standing, context.outcome],
      () => this.showMoment(),
    );
    follow(
      session,
      (state) => [state.matches("running") && state.context.outcome !== undefined],
      (isOutgoing) => this.element.classList.toggle("outgoing", isOutgoing),
    );
  }

  setTheme(theme: Theme): void {
    this.viewer?.send({ type: "set", values: { theme } });
  }

  private togglePin(): void {
    this.pinned = this.pinned ? undefined : this.session.getSnapshot().context.outcome?.shown;
    this.show();
    this.showMoment();
  }

  private show(): void {
    const { outcome, errors, task, progress } = this.session.getSnapshot().context;
    const { pinned, pinButton } = this;
    pinButton.textContent = pinned ? "Unpin" : "Pin";
    pinButton.title = pinned ? "Stop comparing" : "Keep this run, to compare it with the next";
    pinButton.disabled = !outcome && !pinned;
    this.viewer?.stop();
    this.viewer = this.drawing = undefined;
    if (errors.length > 0) {
      const items = errors.map((error) => describeError(error, this.goTo));
      const title = progress === undefined ? "It cannot run" : "It cannot go on";
      const refusal = h("section", { class: "card refusal", role: "alert" }, h("h2", {}, title), items);
      fill(this.element, refusal, this.busy, this.output);
    } else if (!outcome) {
      const words = task ? "The chart comes when the run ends." : "Press Run, or Ctrl + Enter.";
      fill(this.element, this.busy, this.moment, this.output, h("p", { class: "empty note" }, words));
    } else {
      const isCompared = pinned !== undefined && pinned !== outcome.shown;
      const runs = isCompared ? [pinned, outcome.shown] : [outcome.shown];
      this.viewer = startViewer(runs, currentTheme());
      // Lessons are about the messages inside collectives too.
      this.viewer.send({ type: "set", values: { arrows: "all" } });
      fill(
        this.element,
        pinned && !isCompared && h("p", { class: "caveat" }, "Pinned. Change something and run again, to compare."),
        runViews(this.viewer, isCompared ? ["First: the pinned run", "Second: this run"] : [], [
          this.moment,
          this.output,
        ]),
      );
    }
  }

  private showMoment(): void {
    const { standing, outcome } = this.session.getSnapshot().context;
    const run = outcome?.shown.run;
    // Where a run that did not finish has stopped is worth as much as a pause.
    const shown = standing ?? (run?.status === "finished" ? undefined : outcome?.end);
    const machine = standing?.machine ?? run?.machine;
    if (shown && machine) this.drawing ??= new MachineDrawing(machine, DRAWING_WIDTH);
    fill(this.moment, shown && momentCard(shown.moment, this.drawing, this.goTo));
    this.element.classList.toggle("paused", standing !== undefined);
    this.viewer?.send({ type: "set", values: { cursor: standing?.moment.time } });
  }
}

import { percent } from "../../../base/text.ts";
import { Activity } from "../../../smpi/common/activity.ts";
import { formatUse } from "../../../traces/analysis/shares.ts";
import { MachineDrawing } from "../../platform/machine-svg.ts";
import { activityShares } from "../../reduction.ts";
import { type Child, h } from "../dom.ts";
import { type Sight, type Viewer, watch } from "../interaction.ts";
import { beforePrint } from "../print.ts";
import { focusOf } from "../selection.ts";
import type { ShownRun } from "../shown-run.ts";
import { rateOf } from "./binned.ts";
import { card, describeRange, note } from "./widgets.ts";

/** The machine, coloured by its load. */
export function platformCard(viewer: Viewer, shown: ShownRun): Child {
  const { machine, timeline } = shown.run;
  const { ranks, links, duration } = timeline;
  if (!machine) return undefined;
  const [picture, about] = [h("div", { class: "machine" }), note()];
  const rowOf = new Map(links?.links.map(({ link }, row) => [link, row]));
  let drawing: MachineDrawing | undefined;
  let uses = new Map<string, number>();
  let measured: Sight["range"];

  function draw(sight: Sight): void {
    const span = sight.range ?? sight.whole;
    if (measured !== span) {
      const useOf = (here: readonly number[]) =>
        activityShares(
          here.map((rank) => ranks[rank]),
          [span.from, span.to],
        )[Activity.computing][0];
      uses = new Map([...shown.ranksOn].map(([host, here]) => [host, useOf(here)]));
      measured = span;
    }
    const focus = focusOf(shown, sight.selection);
    drawing ??= new MachineDrawing(machine as NonNullable<typeof machine>);
    about.textContent = `Load ${describeRange(sight)}. Click a host or a link to select it.`;
    // The drawing escapes every name.
    picture.innerHTML = drawing.svg({
      colourOf: sight.theme.heat,
      hostUse: (host) => uses.get(host),
      linkUse: (link) => (links && rowOf.has(link) ? rateOf(links.busy, rowOf.get(link) ?? 0, span, duration) : 0),
      formatUse: (link, use) => {
        const known = links?.links[rowOf.get(link) ?? -1];
        return known ? formatUse(known, use) : percent(use);
      },
      selectedHosts: new Set(
        sight.selection?.kind === "host" ? [sight.selection.host] : focus.ranks.map((rank) => ranks[rank].host),
      ),
      selectedLinks: new Set(focus.links),
    });
  }

  // A large machine takes a while to lay out and to paint, so that is done only while it is near the screen.
  let isNear = false;
  let pending: Sight | undefined;
  const catchUp = () => {
    if (pending) draw(pending);
    pending = undefined;
  };
  watch(viewer, ["range", "selection", "theme"], (sight) => {
    pending = sight;
    if (isNear) catchUp();
  });
  const onView = (entries: IntersectionObserverEntry[]) => {
    isNear = entries[entries.length - 1].isIntersecting;
    if (isNear) catchUp();
  };
  beforePrint(viewer, catchUp);
  new IntersectionObserver(onView, { rootMargin: "200px" }).observe(picture);
  picture.addEventListener("click", ({ target }) => {
    const { host, links: numbers } =
      (target as Element).closest<SVGElement>("[data-host], [data-links]")?.dataset ?? {};
    if (host !== undefined) viewer.send({ type: "select", selection: { shown, kind: "host", host } });
    else
      viewer.send({
        type: "select",
        selection: numbers ? { shown, kind: "links", links: numbers.split(" ").map(Number) } : undefined,
      });
  });
  return card("platform", "Platform", about, picture);
}

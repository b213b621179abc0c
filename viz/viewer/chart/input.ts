// Turns the mouse, the trackpad, fingers and the keyboard into gestures.
import { clamp } from "../../../base/numbers.ts";
import { offsetIn } from "../dom.ts";
import { type Gesture, type Point, sightOf, type Viewer } from "../interaction.ts";
import type { Selection } from "../selection.ts";
import { leftMargin, MARGIN } from "./frame.ts";

const STEP = 1.6;
/** A notch of a wheel is about 100, and a pinch sends many small steps. */
const wheelFactor = (delta: number) => Math.exp(-clamp(delta, -40, 40) / 100);

function pointIn(canvas: HTMLElement, event: MouseEvent): Point {
  const [x, y] = offsetIn(canvas, event);
  const left = leftMargin(canvas);
  return {
    x: (x - left) / (canvas.clientWidth - left - MARGIN.right),
    y: (y - MARGIN.top) / (canvas.clientHeight - MARGIN.top - MARGIN.bottom),
    screen: [x, y],
  };
}

/** Two fingers zoom and pan, so that the times under them stay under them. */
function followPinch(viewer: Viewer, plot: HTMLElement): void {
  const fingers = new Map<number, Point>();
  const hold = () => {
    const [a, b] = fingers.values();
    return { middle: (a.x + b.x) / 2, spread: Math.hypot(...a.screen.map((at, i) => at - b.screen[i])) || 1 };
  };
  plot.addEventListener("pointerdown", (event) => {
    if (event.pointerType !== "touch") return;
    fingers.set(event.pointerId, pointIn(plot, event));
    // The first finger began a drag or a tap, which this was not.
    if (fingers.size > 1) viewer.send({ type: "cancel" });
  });
  plot.addEventListener("pointermove", (event) => {
    if (!fingers.has(event.pointerId)) return;
    const before = fingers.size === 2 && hold();
    fingers.set(event.pointerId, pointIn(plot, event));
    if (!before) return;
    const { middle, spread } = hold();
    const [from, to] = [before.middle, middle].map((share) => clamp(share, 0, 1));
    viewer.send({ type: "zoom", factor: spread / before.spread, at: from, to });
  });
  for (const name of ["pointerup", "pointercancel"] as const) {
    plot.addEventListener(name, ({ pointerId }) => fingers.delete(pointerId));
  }
}

export function followPointer(
  viewer: Viewer,
  chart: number,
  plot: HTMLElement,
  overview: HTMLElement,
  pick: (x: number, y: number) => Selection | undefined,
): void {
  for (const canvas of [plot, overview]) {
    canvas.addEventListener("pointerdown", (event) => {
      if (event.button !== 0) return;
      const point = pointIn(canvas, event);
      const tool = canvas === overview ? "overview" : event.shiftKey || point.y < 0 ? "range" : "hand";
      canvas.setPointerCapture(event.pointerId);
      viewer.send({ type: "press", chart, point, tool });
    });
    canvas.addEventListener("pointermove", (event) => {
      if (event.buttons !== 0) viewer.send({ type: "move", point: pointIn(canvas, event) });
    });
    canvas.addEventListener("pointerup", (event) =>
      viewer.send({ type: "release", picked: pick(...offsetIn(plot, event)) }),
    );
    canvas.addEventListener("pointercancel", () => viewer.send({ type: "cancel" }));
  }
  followPinch(viewer, plot);
  plot.addEventListener("dblclick", () => viewer.send({ type: "fit" }));
  overview.addEventListener("dblclick", () => viewer.send({ type: "reset" }));

  const gestureOf = (event: WheelEvent): Gesture | undefined => {
    const { x, y } = pointIn(plot, event);
    const { deltaX, deltaY } = event;
    const at = (share: number) => clamp(share, 0, 1);
    if (event.altKey) return { type: "zoomRows", factor: wheelFactor(deltaY), at: at(y) };
    if (event.ctrlKey || event.metaKey) return { type: "zoom", factor: wheelFactor(deltaY), at: at(x) };
    if (event.shiftKey || Math.abs(deltaX) > Math.abs(deltaY))
      return { type: "pan", by: (deltaX || deltaY) / plot.clientWidth };
    // Once the rows are at their end, the wheel scrolls the page.
    const { rows, runs } = sightOf(viewer);
    const hasMore = deltaY < 0 ? rows[chart].from > 0 : rows[chart].to < runs[chart].ranks.length - 1e-9;
    return hasMore ? { type: "panRows", by: deltaY / plot.clientHeight } : undefined;
  };
  const onWheel = (event: WheelEvent) => {
    const gesture = gestureOf(event);
    if (!gesture) return;
    event.preventDefault();
    viewer.send(gesture);
  };
  plot.addEventListener("wheel", onWheel, { passive: false });
}

const KEYS: readonly (readonly [keys: string, gesture: Gesture])[] = [
  ["w + =", { type: "zoom", factor: STEP }],
  ["s -", { type: "zoom", factor: 1 / STEP }],
  ["a arrowleft", { type: "pan", by: -0.2 }],
  ["d arrowright", { type: "pan", by: 0.2 }],
  ["e", { type: "zoomRows", factor: 2 }],
  ["q", { type: "zoomRows", factor: 0.5 }],
  ["arrowup", { type: "panRows", by: -0.25 }],
  ["arrowdown", { type: "panRows", by: 0.25 }],
  ["f", { type: "fit" }],
  ["0", { type: "reset" }],
  ["escape", { type: "clear" }],
];

export const KEY_HELP = [
  ["Zoom", "pinch, Ctrl + wheel, or W and S"],
  ["Pan", "drag, or A and D"],
  ["Zoom the rows", "Alt + wheel, or E and Q"],
  ["Details", "click a state, an arrow, a rank or a host"],
  ["Open a collective", "click it"],
  ["Statistics of a range", "Shift + drag, or drag on the axis"],
  ["Zoom to the selection", "double-click, or F"],
  ["Whole run", "0"],
  ["Critical path", "P"],
  ["Search", "/, then Enter for the next"],
] as const;

export function followKeys(viewer: Viewer, searchBox: HTMLElement): void {
  const onKey = (event: KeyboardEvent) => {
    const target = event.target as Element;
    const key = event.key.toLowerCase();
    if (event.ctrlKey || event.metaKey || event.altKey || target.matches("input, select, textarea, [contenteditable]"))
      return;
    // These scroll the page, unless the chart has the focus.
    if ((key === "arrowup" || key === "arrowdown") && !target.matches(".gantt")) return;
    const gesture = KEYS.find(([keys]) => keys.split(" ").includes(key))?.[1];
    if (gesture) viewer.send(gesture);
    else if (key === "p") viewer.send({ type: "set", values: { showsPath: !sightOf(viewer).showsPath } });
    else if (key === "/") searchBox.focus();
    else return;
    event.preventDefault();
  };
  addEventListener("keydown", onKey);
  viewer.subscribe({ complete: () => removeEventListener("keydown", onKey) });
}

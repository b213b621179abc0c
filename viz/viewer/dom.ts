export type Child = Node | string | false | undefined | readonly Child[];

export type Attributes = Readonly<Record<string, string | boolean | undefined | ((event: never) => void)>>;

function nodesOf(child: Child): (Node | string)[] {
  if (child === false || child === undefined) return [];
  return typeof child === "string" || child instanceof Node ? [child] : child.flatMap(nodesOf);
}

/** Strings become text, never markup. An attribute that is a function listens to the event of its name. */
export function h<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Attributes = {},
  ...children: Child[]
) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value as EventListener);
    else if (value !== false && value !== undefined) node.setAttribute(name, value === true ? "" : value);
  }
  return fill(node, children);
}

export function fill<Parent extends Element>(parent: Parent, ...children: Child[]): Parent {
  parent.replaceChildren(...nodesOf(children));
  return parent;
}

export type Pen = CanvasRenderingContext2D;

type PenStyle =
  "fillStyle" | "strokeStyle" | "lineWidth" | "lineJoin" | "textAlign" | `global${"Alpha" | "CompositeOperation"}`;
type PenMove =
  "beginPath" | "moveTo" | "lineTo" | "bezierCurveTo" | "rect" | "fillRect" | "fillText" | "save" | "restore";

/** The part of a pen that can also be written as SVG. */
export interface PlainPen extends Pick<Pen, PenStyle | PenMove> {
  stroke(): void;
  fill(): void;
  clip(): void;
  measureText(words: string): { readonly width: number };
}

const FONT = '12px system-ui, "Segoe UI", Roboto, Helvetica, Arial, sans-serif';

/** Clears a canvas, and gives it as many pixels as it has on the screen. Its pen counts in CSS pixels. */
export function penOf(canvas: HTMLCanvasElement): Pen {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((side) => Math.round(side * devicePixelRatio));
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const pen = canvas.getContext("2d") as Pen;
  pen.reset();
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = FONT;
  pen.textBaseline = "middle";
  return pen;
}

/** Where the pointer is, from the element's top left corner. */
export function offsetIn(element: Element, { clientX, clientY }: MouseEvent): [x: number, y: number] {
  const { left, top } = element.getBoundingClientRect();
  return [clientX - left, clientY - top];
}

/** Shows what `describe` says of the point under the pointer. */
export function addTooltip(element: HTMLElement, describe: (x: number, y: number) => Child): void {
  const tip =
    document.querySelector<HTMLElement>(".tooltip") ??
    document.body.appendChild(h("div", { class: "tooltip", role: "tooltip", hidden: true }));
  tip.hidden = true;
  element.addEventListener("pointermove", (event) => {
    const content = event.buttons === 0 && describe(...offsetIn(element, event));
    tip.hidden = !content;
    if (!content) return;
    fill(tip, content);
    const beside = (at: number, size: number, room: number) => (at + 14 + size > room - 16 ? at - 10 - size : at + 14);
    const x = Math.max(0, beside(event.clientX, tip.offsetWidth, innerWidth));
    tip.style.translate = `${x}px ${beside(event.clientY, tip.offsetHeight, innerHeight)}px`;
  });
  for (const name of ["pointerleave", "wheel"]) {
    element.addEventListener(name, () => tip.toggleAttribute("hidden", true), { passive: true });
  }
}

export function download(name: string, type: string, content: string): void {
  const href = URL.createObjectURL(new Blob([content], { type }));
  h("a", { href, download: name }).click();
  URL.revokeObjectURL(href);
}

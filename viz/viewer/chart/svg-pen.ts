import { pathRound } from "d3-path";
import { baseline, element, text } from "../../svg.ts";
import { textWidth } from "../../text-fit.ts";
import type { PlainPen } from "../dom.ts";

const FONT_SIZE = 12;
const ANCHORS = { left: "start", start: "start", center: "middle", right: "end", end: "end" };

/** Writes down as SVG what the chart draws on a canvas, so that a saved chart cannot differ from the one on the screen. */
export class SvgPen implements PlainPen {
  fillStyle = "";
  strokeStyle = "";
  lineWidth = 1;
  lineJoin: CanvasLineJoin = "miter";
  globalAlpha = 1;
  textAlign: CanvasTextAlign = "left";
  /** Only a dark chart changes it, and a saved one is light. */
  globalCompositeOperation: GlobalCompositeOperation = "source-over";
  private path = pathRound(2);
  private clips = 0;
  /** The drawing so far, and then a group for each `save` that has not been restored. */
  private readonly groups: { clip?: string; children: string[] }[] = [{ children: [] }];

  get markup(): string {
    return element("g", { "font-size": FONT_SIZE }, this.groups[0].children);
  }

  add(markup: string): void {
    this.groups[this.groups.length - 1].children.push(markup);
  }

  /** It saves only the clip: the chart sets each style before it uses it. */
  save(): void {
    this.groups.push({ children: [] });
  }

  restore(): void {
    const { clip, children } = this.groups.pop() ?? { children: [] };
    this.add(element("g", clip ? { "clip-path": `url(#${clip})` } : {}, children));
  }

  /** It holds for all that is drawn between the last `save` and its `restore`. */
  clip(): void {
    const id = `clip-${this.clips++}`;
    this.groups[0].children.push(element("clipPath", { id }, [element("path", { d: this.path.toString() })]));
    this.groups[this.groups.length - 1].clip = id;
  }

  beginPath(): void {
    this.path = pathRound(2);
  }

  moveTo(x: number, y: number): void {
    this.path.moveTo(x, y);
  }

  lineTo(x: number, y: number): void {
    this.path.lineTo(x, y);
  }

  bezierCurveTo(...points: [number, number, number, number, number, number]): void {
    this.path.bezierCurveTo(...points);
  }

  rect(x: number, y: number, width: number, height: number): void {
    this.path.rect(x, y, width, height);
  }

  stroke(): void {
    const style = { stroke: this.strokeStyle, "stroke-width": this.lineWidth, "stroke-linejoin": this.lineJoin };
    this.add(element("path", { d: this.path.toString(), fill: "none", ...style, ...this.opacity }));
  }

  fill(): void {
    this.add(element("path", { d: this.path.toString(), fill: this.fillStyle, ...this.opacity }));
  }

  fillRect(x: number, y: number, width: number, height: number): void {
    if (width > 0 && height > 0)
      this.add(element("rect", { x, y, width, height, fill: this.fillStyle, ...this.opacity }));
  }

  fillText(words: string, x: number, y: number): void {
    const place = { x, y: baseline(y, FONT_SIZE), "text-anchor": ANCHORS[this.textAlign] };
    this.add(text(words, { ...place, fill: this.fillStyle, ...this.opacity }));
  }

  measureText(words: string): { width: number } {
    return { width: textWidth(words, FONT_SIZE) };
  }

  private get opacity(): Record<string, number> {
    return this.globalAlpha < 1 ? { opacity: this.globalAlpha } : {};
  }
}

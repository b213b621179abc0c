import type { Viewer } from "./interaction.ts";

/** Printing waits for no frame and scrolls nowhere, so a view that puts off its drawing must `catchUp` first. */
export function beforePrint(viewer: Viewer, catchUp: () => void): void {
  addEventListener("beforeprint", catchUp);
  viewer.subscribe({ complete: () => removeEventListener("beforeprint", catchUp) });
}

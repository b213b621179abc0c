import { SCRIPT, STYLE } from "#viewer-bundle";
import type { Run, SavedRun } from "../../traces/run.ts";
import { escapeXml } from "../svg.ts";
import { contentsOf } from "./contents.ts";

/** The page can load nothing and send nothing, whatever a run's names hold. */
const POLICY = "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:";

/** One HTML file that shows a run, or two side by side. `encode` gives a run's saved form, in base64. */
export function* reportPage(runs: readonly Run[], encode: (run: SavedRun) => string): Iterable<string> {
  yield `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="${POLICY}">
<title>${escapeXml(runs.map(({ title }) => title).join(" against "))} · ranksim</title>
<link rel="icon" href="data:,">
<style>${STYLE}</style>
<main><p class="loading">Opening the report. It needs JavaScript.</p></main>
`;
  for (const run of runs) {
    const { saved, findings } = contentsOf(run);
    yield `<script type="application/json" class="findings">${JSON.stringify(findings).replaceAll("<", "\\u003c")}</script>\n`;
    yield `<script type="application/octet-stream" class="run">${encode(saved)}</script>\n`;
  }
  yield `<script>${SCRIPT}</script>\n</html>\n`;
}

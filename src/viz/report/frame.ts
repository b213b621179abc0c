// The markup that the pages of a run and of a study share.
import { escapeXml } from "../svg.ts";

/** The page can load nothing and send nothing, whatever a run's names hold. */
const POLICY = "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:";

export const pageStart = (title: string, style: string): string => `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="${POLICY}">
<title>${escapeXml(title)} · ranksim</title>
<link rel="icon" href="data:,">
<style>${style}</style>
<main><p class="loading">Opening the report. It needs JavaScript.</p></main>
`;

export const jsonElement = (kind: string, data: object): string =>
  `<script type="application/json" class="${kind}">${JSON.stringify(data).replaceAll("<", "\\u003c")}</script>\n`;

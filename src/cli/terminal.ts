import { styleText } from "node:util";
import { type Diagnostic, formatLocation } from "../base/errors.ts";

export const ExitStatus = { finished: 0, failed: 1, badInput: 2, deadlock: 3, cancelled: 130 } as const;

/** Colours text meant for stderr, if that is a terminal that wants colour. */
export function paint(style: Parameters<typeof styleText>[0], text: string): string {
  return styleText(style, text, { stream: process.stderr });
}

export function printDiagnostic(severity: "error" | "warning", { message, at, hint }: Diagnostic): void {
  const label = paint(severity === "error" ? "red" : "yellow", `${severity}:`);
  const place = at ? `${formatLocation(at)}: ` : "";
  process.stderr.write(`${place}${label} ${message}\n${hint ? `  hint: ${hint}\n` : ""}`);
}

export function printJson(value: unknown): void {
  process.stdout.write(`${JSON.stringify(value, undefined, 2)}\n`);
}

/** Lines of aligned columns. `align` has one letter per column: l for left, r for right. */
export function formatTable(rows: readonly (readonly string[])[], align = ""): string {
  const widths: number[] = [];
  for (const row of rows) for (const [i, cell] of row.entries()) widths[i] = Math.max(widths[i] ?? 0, cell.length);
  const pad = (cell: string, i: number) => (align[i] === "r" ? cell.padStart(widths[i]) : cell.padEnd(widths[i]));
  return rows.map((row) => `${row.map(pad).join("  ").trimEnd()}\n`).join("");
}

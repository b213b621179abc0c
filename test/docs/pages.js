import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../helpers.js";

const markdownIn = (folder) =>
  readdirSync(join(ROOT, folder))
    .filter((name) => name.endsWith(".md"))
    .map((name) => join(folder, name));

export const readPage = (path) => readFileSync(join(ROOT, path), "utf8");

/** The README and the manual, each page with its fenced blocks. */
export const PAGES = [...markdownIn("."), ...markdownIn("docs")].map((path) => {
  const text = readPage(path);
  const blocks = Array.from(text.matchAll(/^```(\w*)(.*)\n([\s\S]*?)^```$/gm), (match) => ({
    language: match[1],
    file: /\bfile=(\S+)/.exec(match[2])?.[1],
    body: match[3],
    line: text.slice(0, match.index).split("\n").length,
  }));
  return { path, text, blocks };
});

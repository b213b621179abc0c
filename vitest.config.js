import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

const source = (path) => fileURLToPath(new URL(`src/${path}`, import.meta.url));

export default defineConfig({
  // The examples import the package by name.
  resolve: { alias: { "ranksim/node": source("node/index.ts"), ranksim: source("index.ts") } },
  test: { include: ["test/**/*.test.{js,ts}"], testTimeout: 60_000, isolate: false },
});

// Bundles the command line and the two library entries into dist/, or into $RANKSIM_DIST.
// Libraries are bundled too: loading them file by file takes longer than a small simulation.
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, parse } from "node:path";
import { build } from "esbuild";

const outdir = process.env.RANKSIM_DIST ?? "dist";

const viewerBesideChunks = {
  name: "viewer-bundle",
  setup: ({ onResolve }) =>
    onResolve({ filter: /^#viewer-bundle$/ }, () => ({ path: "../viewer-bundle.js", external: true })),
};

rmSync(outdir, { recursive: true, force: true });
const { metafile } = await build({
  entryPoints: {
    cli: "src/cli/main.ts",
    index: "src/index.ts",
    node: "src/node/index.ts",
    "slurm-task": "src/node/study/slurm/task.ts",
    "study-worker": "src/node/study/worker.ts",
  },
  outdir,
  chunkNames: "chunks/[name]-[hash]",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20.19",
  external: ["esbuild", "tinypool"],
  plugins: [viewerBesideChunks],
  // yaml's build for Node.js is CommonJS that requires built-in modules, which a bundled ES module cannot do.
  alias: { "string-width": "./scripts/string-width.js", yaml: "./node_modules/yaml/browser/index.js" },
  minifyWhitespace: true,
  lineLimit: 200,
  metafile: true,
  logLevel: "warning",
});

// The reports' scripts and styles, as text to be written into each page.
const viewer = await build({
  entryPoints: {
    SCRIPT: "src/viz/viewer/main.ts",
    STYLE: "src/viz/viewer/style.css",
    STUDY_SCRIPT: "src/viz/study/browser/main.ts",
    STUDY_STYLE: "src/viz/study/browser/style.css",
  },
  outdir,
  bundle: true,
  minify: true,
  target: ["chrome111", "firefox115", "safari16.4"],
  write: false,
  metafile: true,
  logLevel: "warning",
});
const texts = viewer.outputFiles.map(
  ({ path, text }) => `export const ${parse(path).name} = ${JSON.stringify(text)};\n`,
);
writeFileSync(join(outdir, "viewer-bundle.js"), texts.join(""));

const packages = new Set(
  Object.keys({ ...metafile.inputs, ...viewer.metafile.inputs }).map(
    (path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0],
  ),
);
const notices = [...packages].filter(Boolean).map((folder) => {
  const { name, version, license } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const file = readdirSync(folder).find((entry) => /^licen[cs]e/i.test(entry));
  return `${name} ${version} (${license})\n\n${file ? readFileSync(join(folder, file), "utf8") : ""}`;
});
writeFileSync(join(outdir, "THIRD-PARTY-LICENSES.txt"), notices.sort().join(`\n${"-".repeat(80)}\n`));

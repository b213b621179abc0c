import { readFile } from "node:fs/promises";

const DECLARATION = /^(export )?const ([A-Z][A-Z\d_]*) = (-?\d[\d_.e-]*);$/gm;

/**
 * To V8 a bundled module's constant is a variable, which hot code must load and check. esbuild writes a number in its
 * place, but only if its module imports nothing. So this plugin moves each number to a module of its own.
 */
export const inlineConstants = {
  name: "inline-constants",
  setup({ onLoad, onResolve }) {
    onLoad({ filter: /[\\/](engine|models|platforms|smpi|traces)[\\/].*\.ts$/ }, async ({ path }) => {
      const moved = (_, exported, name, value) =>
        `import { value as ${name} } from "number:${value}"; ${exported ? `export { ${name} };` : ""}`;
      return { contents: (await readFile(path, "utf8")).replace(DECLARATION, moved), loader: "ts" };
    });
    onResolve({ filter: /^number:/ }, ({ path }) => ({ path, namespace: "number", sideEffects: false }));
    onLoad({ filter: /./, namespace: "number" }, ({ path }) => ({
      contents: `export const value = ${path.slice("number:".length)};`,
    }));
  },
};

// Keeps a build from harming the files that are there: its own inputs, and the outputs of an earlier build.
import { spawnSync } from "node:child_process";
import {
  closeSync,
  existsSync,
  lstatSync,
  openSync,
  readFileSync,
  readSync,
  renameSync,
  rmSync,
  statSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";
import { attempt } from "../../files.ts";
import { noteInput } from "../../inputs.ts";
import { ENDINGS, holding } from "../../interrupt.ts";
import { withScratchFolder } from "../../scratch.ts";
import type { Arguments } from "./arguments.ts";
import type { Compiler } from "./compilers.ts";
import { languageOf } from "./languages.ts";

/** Whether a file that is there could be included by a source, unlike an earlier build's objects and rules for make. */
export function mayBeIncluded(path: string): boolean {
  if (path.endsWith(".d") || !statSync(path, { throwIfNoEntry: false })?.isFile()) return false;
  return attempt("read", path, "check the file's permissions", () => {
    const [descriptor, start] = [openSync(path, "r"), Buffer.alloc(4)];
    readSync(descriptor, start);
    closeSync(descriptor);
    return start.toString("latin1") !== "\x7fELF";
  });
}

/** Notes the files that the sources include, as far as they compile. It costs a pass of the preprocessor. */
export function noteIncluded(compiler: Compiler, ours: readonly string[], { flags, inputs }: Arguments): void {
  const kept = flags.filter(([flag]) => !/^-(o|M|Wp,-M|save-temps|J|[cSE]$)/.test(flag)).flat();
  withScratchFolder((folder) => {
    for (const [i, source] of inputs.filter((input) => !/^-$|\.(o|a|so[.\d]*)$/.test(input)).entries()) {
      const rule = join(folder, `${i}.d`);
      const more = languageOf(source) === "fortran" ? ["-cpp", `-J${folder}`] : ["-MG"];
      const [program, ...words] = [...compiler.command, ...ours, ...kept, ...more, "-M", "-MF", rule, source];
      spawnSync(program, words, { stdio: "ignore" });
      if (!existsSync(rule)) continue;
      // The rule is written for make, which has its own escapes.
      const needed = readFileSync(rule, "utf8").replace(/^.*?:\s/s, "");
      for (const word of needed.match(/(?:\\[ #]|[^\s])+/g) ?? []) noteInput(word.replace(/\\([ #])|\$(\$)/g, "$1$2"));
    }
  });
}

/** Compilers delete an output when they fail. So earlier ones wait under another name, and keep their dates for make. */
export function keepingOutputs(outputs: readonly string[], build: () => number): number {
  const asideOf = (path: string) => join(dirname(path), `.${basename(path)}.${process.pid}.old`);
  const moved: string[] = [];
  return holding(["SIGINT", ...ENDINGS], () => {
    let status = 1;
    try {
      for (const path of outputs) {
        attempt("write", path, "check the path, and that its folder is writable", () => {
          if (!lstatSync(path, { throwIfNoEntry: false })?.isFile()) return;
          renameSync(path, asideOf(path));
          moved.push(path);
        });
      }
      status = build();
      return status;
    } finally {
      for (const path of moved) {
        if (status === 0 && existsSync(path)) rmSync(asideOf(path));
        else renameSync(asideOf(path), path);
      }
    }
  });
}

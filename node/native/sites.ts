// Finds the source lines of places in executables and libraries, with binutils' addr2line.
import { spawnSync } from "node:child_process";
import { isAbsolute, normalize } from "node:path";
import type { Location } from "../../base/errors.ts";
import { wayInside } from "../host/paths.ts";

/** A site is the number of its module times this, plus its address there. */
const MODULE_SPAN = 2 ** 40;

/** Lines that the user did not write: those of the system's headers and libraries, and of the relay. */
const NOT_THE_USERS = /^\/usr\/(include|lib|local\/src\/conda)\/|^\.\.?\/|^\?\?/;

export class Sites {
  private readonly modules: string[] = [];
  private readonly known = new Map<number, readonly Location[]>();

  moduleOf(path: string): number {
    const known = this.modules.indexOf(path);
    return known < 0 ? this.modules.push(path) - 1 : known;
  }

  siteOf(module: number, address: number): number {
    return module * MODULE_SPAN + address;
  }

  /** The user's lines that an instruction stands for: its own, and then those of the calls that were inlined. */
  linesOf(site: number): readonly Location[] {
    const lines = this.known.get(site) ?? this.ask(this.modules[Math.floor(site / MODULE_SPAN)], site % MODULE_SPAN);
    this.known.set(site, lines);
    return lines;
  }

  private ask(module: string, address: number): Location[] {
    const words = ["--functions", "--inlines", "--demangle", "--exe", module, address.toString(16)];
    const { stdout } = spawnSync("addr2line", words, { encoding: "utf8" });
    return Array.from((stdout ?? "").matchAll(/^(.*)\n(.*):([1-9]\d*)\b.*$/gm))
      .filter(([, , file]) => !NOT_THE_USERS.test(file))
      .map(([, name, file, line]) => ({
        file: (isAbsolute(file) && wayInside(process.cwd(), normalize(file))) || file,
        line: Number(line),
        function: name.replace(/\(.*/, ""),
      }));
  }
}

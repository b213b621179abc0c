import { RanksimError } from "../../base/errors.ts";
import { plural, quote } from "../../base/text.ts";
import type { Command } from "./launch.ts";

const RANKS = /^(\d+(?:-\d+)?(?:,\d+(?:-\d+)?)*):/;

/** Reads `RANKS:COMMAND`, or a command for all ranks. The command is a shell's, and gets the program's words after its own. */
export function wrapperOf(text: string): NonNullable<Command["wrapper"]> {
  const [prefix = "", list] = RANKS.exec(text) ?? [];
  const command = text.slice(prefix.length).trim();
  if (command === "")
    throw new RanksimError("usage", `the wrapper ${quote(text)} has no command`, { hint: 'try "0:gdb --args"' });
  const ranges = list?.split(",").map((range) => range.split("-").map(Number));
  const backwards = ranges?.find(([first, last = first]) => last < first);
  if (backwards)
    throw new RanksimError("usage", `the wrapper's range ${backwards.join("-")} has no rank`, {
      hint: "put the lower first",
    });
  return {
    words: ["/bin/sh", "-c", `${command} "$@"`, "sh"],
    isAround: (rank) => ranges?.some(([first, last = first]) => rank >= first && rank <= last) ?? true,
    requireRanks(size) {
      const beyond = ranges?.flat().find((rank) => rank >= size);
      if (beyond === undefined) return;
      throw new RanksimError("usage", `the wrapper is for rank ${beyond}, but the run has ${plural(size, "rank")}`, {
        hint: "ranks are numbered from 0",
      });
    },
  };
}

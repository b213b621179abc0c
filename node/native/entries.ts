// The relay's entry points, which are written from the bindings' prototypes. One serves all ABIs, since it passes words on.
import { namesOf } from "../../smpi/c/abi/header.ts";
import { parseParameter } from "../../smpi/c/abi/prototype.ts";
import type { Binding } from "../../smpi/c/binding.ts";
import { BINDINGS } from "../../smpi/c/chapters/all.ts";
import { HANDLE_SYMBOLS } from "../../smpi/c/dialects/open-mpi.ts";

/** What the relay may do for a call without a round trip. relay.h describes each. */
export interface Shortcuts {
  readonly sent?: number;
  readonly count?: number;
  readonly type?: number;
  readonly peer?: number;
  readonly requests?: number;
  readonly request_count?: number;
  readonly is_queued?: boolean;
  readonly is_constant?: boolean;
}

/** A place counts from 1, so that 0 stands for none. */
export function shortcutsOf({ name, symbol = name, parameters }: Binding): Shortcuts {
  const place = (pattern: RegExp) => parameters.findIndex((text) => pattern.test(text)) + 1;
  const sends = /^MPI_((Is?|Ss?|S|B)?[sS]end|Sendrecv|Allreduce)$/.test(symbol);
  const completes = /^MPI_(Wait|Test|Start)(all|any|some)?$/.test(symbol);
  return {
    ...(sends && { sent: 1, count: place(/count$/), type: place(/^MPI_Datatype/), peer: place(/dest$/) }),
    ...(completes && { requests: place(/^MPI_Request/), request_count: place(/^int count$/) }),
    is_queued: /^MPI_I(s?send|recv)$/.test(symbol),
    is_constant: /^MPI_(Comm_(rank|size)|Type_size)$/.test(symbol),
  };
}

/** The numbers of the calls that the relay's own code makes. */
export const OWN_CALLS = Object.fromEntries(
  BINDINGS.flatMap(({ name, symbol = name }, id) => (symbol.startsWith("ranksim_") ? [[symbol, id]] : [])),
);

function entryOf(binding: Binding, id: number): string {
  const types = binding.parameters.filter((text) => text !== "...").map(parseParameter);
  const isDouble = (i: number) => types[i].type === "double" && types[i].stars === 0;
  const list = types.map((_, i) => `${isDouble(i) ? "double" : "word"} a${i}`).join(", ") || "void";
  const args = types.map((_, i) => (isDouble(i) ? `word_of(a${i})` : `a${i}`));
  const caller = "__builtin_return_address(0)";
  const call = `relay(${id}, ${args.length}, (word[]){${args.join(", ") || 0}}, ${caller})`;
  const [name, ...others] = namesOf(binding);
  const [returns, result] = binding.returns === "double" ? ["double", `double_of(${call})`] : ["word", call];
  return [
    `EXPORT ${returns} ${name}(${list}) { return ${name === "MPI_Wtime" ? `simulated_time(${caller})` : result}; }`,
    ...others.map((other) => `EXPORT ${returns} ${other}(${list}) __attribute__((alias("${name}")));`),
  ].join("\n");
}

function initializerOf(binding: Binding): string {
  const fields = Object.entries(shortcutsOf(binding)).map(([field, value]) => `.${field} = ${value}`);
  return `{${fields.join(", ")}}`;
}

export const entriesSource = (): string =>
  [
    '#include "relay.h"',
    `const char *const open_mpi_symbols[] = {${HANDLE_SYMBOLS.map((symbol) => `"${symbol}"`).join(", ")}};`,
    `const Shortcuts shortcuts[] = {${BINDINGS.map(initializerOf).join(",\n")}};`,
    ...BINDINGS.map(entryOf),
    "",
  ].join("\n");

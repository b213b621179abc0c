// The relay's entry points, which are written from the bindings' prototypes. One serves all ABIs, since it passes words on.
import { givesPointer, hasErrorArgument, inFortran, passingOf } from "../../../smpi/c/abi/fortran.ts";
import { namesOf } from "../../../smpi/c/abi/header.ts";
import { parseParameter } from "../../../smpi/c/abi/prototype.ts";
import type { Binding } from "../../../smpi/c/binding.ts";
import { BINDINGS } from "../../../smpi/c/chapters/all.ts";
import { HANDLE_SYMBOLS } from "../../../smpi/c/dialects/open-mpi.ts";
import { FIRST_FORTRAN_CALL } from "./protocol.ts";

/** What the relay may do for a call without a round trip. relay.h describes each. */
export interface Shortcuts {
  readonly sent?: number;
  readonly count?: number;
  readonly type?: number;
  readonly peer?: number;
  readonly requests?: number;
  readonly request_count?: number;
  readonly is_queued?: boolean;
  readonly gives_request?: boolean;
  readonly is_constant?: boolean;
}

/** A place counts from 1, so that 0 stands for none. */
export function shortcutsOf({ name, symbol = name, parameters }: Binding): Shortcuts {
  const place = (pattern: RegExp) => parameters.findIndex((text) => pattern.test(text)) + 1;
  const sends = /^MPI_((Is?|Ss?|S|B)?[sS]end|Sendrecv|Allreduce|Put|Accumulate)$/.test(symbol);
  const completes = /^MPI_(Wait|Test|Start)(all|any|some)?$/.test(symbol);
  return {
    ...(sends && { sent: 1, count: place(/count$/), type: place(/^MPI_Datatype/), peer: place(/(dest|target)$/) }),
    ...(completes && { requests: place(/^MPI_Request/), request_count: place(/^int count$/) }),
    is_queued: /^MPI_(Send|Is?send|Irecv|Put|Accumulate)$/.test(symbol),
    gives_request: /^MPI_I/.test(symbol),
    is_constant: /^MPI_(Comm_(rank|size)|Type_size|Error_class)$/.test(symbol),
  };
}

/** The numbers of the calls that the relay's own code makes. */
export const OWN_CALLS = Object.fromEntries(
  BINDINGS.flatMap(({ name, symbol = name }, id) => (symbol.startsWith("ranksim_") ? [[symbol, id]] : [])),
);

const CALLER = "__builtin_return_address(0)";

/** Defines a function under several names. `call` gives its result as a word. */
function definitionOf(binding: Binding, [name, ...others]: readonly string[], list: string, call: string): string {
  const [returns, result] = binding.returns === "double" ? ["double", `double_of(${call})`] : ["word", call];
  const isClock = (binding.symbol ?? binding.name) === "MPI_Wtime";
  return [
    `EXPORT ${returns} ${name}(${list || "void"}) { return ${isClock ? `simulated_time(${CALLER})` : result}; }`,
    ...others.map((other) => `EXPORT __typeof__(${name}) ${other} __attribute__((alias("${name}")));`),
  ].join("\n");
}

function entryOf(binding: Binding, id: number): string {
  const types = binding.parameters.filter((text) => text !== "...").map(parseParameter);
  const isDouble = (i: number) => types[i].type === "double" && types[i].stars === 0;
  const list = types.map((_, i) => `${isDouble(i) ? "double" : "word"} a${i}`).join(", ");
  const args = types.map((_, i) => (isDouble(i) ? `word_of(a${i})` : `a${i}`));
  const call = `relay(${id}, ${args.length}, (word[]){${args.join(", ") || 0}}, ${CALLER})`;
  return definitionOf(binding, namesOf(binding), list, call);
}

/** The names are gfortran's, under which the real libraries have the same calls. The lengths of strings come last. */
function fortranEntryOf(original: Binding, id: number): string {
  const binding = inFortran(original);
  if (!binding) return "";
  const passings = binding.parameters.map((text) => passingOf(binding.name, text));
  const given = passings.map((passing, i) => (passing === "absent" ? "0" : `a${i}`));
  const lengths = passings.map((passing, i) => (/text|word|room/.test(passing) ? `length${i}` : "0"));
  const error = hasErrorArgument(binding) ? "error" : "0";
  const declared = (type: string, names: string[]) => names.flatMap((name) => (name === "0" ? [] : type + name));
  const list = [...declared("void *", [...given, error]), ...declared("unsigned ", lengths)].join(", ");
  const define = (names: readonly string[], ways: readonly string[]) => {
    const table = `how_${names[0]}`;
    const strings = lengths.some((length) => length !== "0") ? `(unsigned[]){${lengths}}` : "0";
    const args = [FIRST_FORTRAN_CALL + id, table, `(void *[]){${given.join() || 0}}`, error, strings, CALLER];
    const entries = [...ways, "end"].map((way) => `PASS_${way.toUpperCase()}`);
    const definition = definitionOf(binding, names, list, `relay_fortran(${args})`);
    return `__attribute__((unused)) static const Passing ${table}[] = {${entries}};\n${definition}`;
  };
  const name = binding.name.toLowerCase();
  const older = [name, ...(givesPointer(binding) ? [`${name}_cptr`] : [])].flatMap((each) => [`${each}_`, `p${each}_`]);
  const modern = [`${name}_f08_`, `p${name}_f08_`, `${name.replace("mpi", "pmpir")}_f08_`];
  // Only mpi_f08 is given the address of the buffer. The others pass the buffer itself, which must stay as it is.
  if (binding.name === "MPI_Buffer_detach")
    return `${define(older, ["absent", "address"])}\n${define(modern, passings)}`;
  return define([...older, ...modern], passings);
}

function initializerOf(binding: Binding): string {
  const fields = Object.entries(shortcutsOf(binding)).map(([field, value]) => `.${field} = ${value}`);
  return `{${fields.join(", ")}}`;
}

export const entriesSource = (): string =>
  [
    '#include "relay.h"',
    `const char *const open_mpi_symbols[] = {${HANDLE_SYMBOLS.map((symbol) => `"${symbol}"`).join(", ")}};`,
    `const Shortcuts shortcuts[] = {${[...BINDINGS, ...BINDINGS].map(initializerOf).join(",\n")}};`,
    ...BINDINGS.map(entryOf),
    ...BINDINGS.map(fortranEntryOf),
    "",
  ].join("\n");

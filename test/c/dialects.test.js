// The dialects' tables must say what the libraries' own headers say.
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { HANDLES } from "../../smpi/c/abi/constants.ts";
import { header } from "../../smpi/c/abi/header.ts";
import { BINDINGS } from "../../smpi/c/chapters/all.ts";
import { MPICH } from "../../smpi/c/dialects/mpich.ts";
import { HANDLE_SYMBOLS, openMpi } from "../../smpi/c/dialects/open-mpi.ts";
import { needs, temporaryFolder, writeFiles } from "../helpers.js";

const HANDLE_NAMES = Object.values(HANDLES).flatMap(Object.keys);

/** The values of C expressions, for those that `mpi.h` has what they need. */
function valuesUnder(compiler, expressions) {
  const folder = temporaryFolder();
  const lines = Object.entries(expressions).map(([key, value]) => `printf("${key} %ld\\n", (long)(${value}));`);
  const source = (lines) =>
    `#include <mpi.h>\n#include <stddef.h>\n#include <stdio.h>\nint main(void) {\n${lines.join("\n")}\n}`;
  writeFiles(folder, { "empty.c": "#include <mpi.h>" });
  const declared = execFileSync(compiler, ["-E", "-dD", "empty.c"], { cwd: folder, encoding: "utf8" });
  const isKnown = (line) => line.match(/\b(MPI|ompi)_\w+/g).every((name) => new RegExp(`\\b${name}\\b`).test(declared));
  writeFiles(folder, { "probe.c": source(lines.filter(isKnown)) });
  execFileSync(compiler, ["-w", "probe.c", "-o", "probe"], { cwd: folder });
  const printed = execFileSync(join(folder, "probe"), { encoding: "utf8" }).trim().split("\n");
  return Object.fromEntries(printed.map((line) => [line.split(" ")[0], Number(line.split(" ")[1])]));
}

const STATUS = {
  ints: "sizeof(MPI_Status) / 4",
  ...Object.fromEntries(
    ["source", "tag", "error"].map((field) => [field, `offsetof(MPI_Status, MPI_${field.toUpperCase()}) / 4`]),
  ),
};

function expectTables(compiler, { abi }, leftOut) {
  const names = Object.keys(abi.constants).filter((name) => !leftOut.includes(name));
  const theirs = valuesUnder(compiler, Object.fromEntries(names.map((name) => [name, `MPI_${name}`])));
  expect(Object.keys(theirs).length).toBeGreaterThan(names.length - 6);
  expect(abi.constants).toMatchObject(theirs);
  expect(abi.status).toMatchObject(valuesUnder(compiler, STATUS));
}

needs("mpicc.mpich")("MPICH's constants are those of its header", () => {
  expectTables("mpicc.mpich", MPICH, ["UNWEIGHTED", "WEIGHTS_EMPTY"]);
});

needs("mpicc.openmpi")("Open MPI's constants and the symbols of its handles are those of its headers", () => {
  const dialect = openMpi(HANDLE_SYMBOLS.map(() => 0));
  expectTables("mpicc.openmpi", dialect, []);
  const names = HANDLE_NAMES.filter((name) => !/^[LU]B$/.test(name));
  const distances = names.map((name) => [
    name,
    `(char *)MPI_${name} - (char *)&${HANDLE_SYMBOLS[HANDLE_NAMES.indexOf(name)]}`,
  ]);
  const found = Object.values(valuesUnder("mpicc.openmpi", Object.fromEntries(distances)));
  expect([found.length >= names.length - 1, new Set(found)]).toEqual([true, new Set([0])]);

  const folders = execFileSync("mpicc.openmpi", ["--showme:incdirs"], { encoding: "utf8" }).trim().split(" ");
  const fortran = readFileSync(folders.map((folder) => join(folder, "mpif-handles.h")).find(existsSync), "utf8");
  const { constants } = dialect.fortran.abi;
  const pairs = Array.from(fortran.matchAll(/\(MPI_(\w+) *= *(\d+)/g), ([, name, value]) => [name, Number(value)]);
  const shared = pairs.filter(([name]) => name in constants);
  expect(shared.length).toBeGreaterThan(85);
  expect(constants).toMatchObject(Object.fromEntries(shared));
});

needs("mpicc.mpich")("each large-count form has the parameters that MPICH gives it", () => {
  const folder = temporaryFolder();
  const ours = header(BINDINGS).match(/^int MPI_\w+_c\(.*$/gm);
  writeFiles(folder, { "both.c": `#include <mpi.h>\n${ours.join("\n")}\n` });
  // A declaration that disagrees with the header's is an error.
  execFileSync("mpicc.mpich", ["-fsyntax-only", "both.c"], { cwd: folder });
  const declared = execFileSync("mpicc.mpich", ["-E", "both.c"], { cwd: folder, encoding: "utf8" });
  const symbols = new Set(BINDINGS.map(({ name, symbol = name }) => symbol));
  const theirs = new Set(declared.match(/(?<=int )MPI_\w+_c(?=\()/g));
  expect([...theirs].filter((name) => symbols.has(name.slice(0, -2)) && !symbols.has(name))).toEqual([]);
});

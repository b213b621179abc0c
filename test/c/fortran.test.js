// The programs of fortran/ must print what they print under mpirun, whoever has built them.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { DIST, needs, ROOT, writeFiles } from "../helpers.js";

const folder = mkdtempSync(join(tmpdir(), "ranksim-fortran-"));
afterAll(() => rmSync(folder, { recursive: true, force: true }));

const source = (name) => join(ROOT, "test/c/fortran", name);
const run = (program, ...args) => execFileSync(program, args, { cwd: folder, encoding: "utf8", stdio: "pipe" });
const RANKSIM = [process.execPath, join(DIST, "cli.js")];
const simulate = (program) => run(...RANKSIM, "run", program, "--np", "3", "--platform", "parallel-fs");
const withAll = (...programs) => programs.map(needs).find((each) => each !== test) ?? test;

const BUILDERS = {
  ranksim: { c: [...RANKSIM, "cc"], fortran: [...RANKSIM, "fortran"], tool: "gfortran" },
  "Open MPI": {
    c: ["mpicc.openmpi"],
    fortran: ["mpifort.openmpi", "-fallow-argument-mismatch"],
    tool: "mpifort.openmpi",
  },
  MPICH: { c: ["mpicc.mpich"], fortran: ["mpifort.mpich", "-O0"], tool: "mpifort.mpich" },
};

let printed;

/** What calls.F90 prints under the real Open MPI. MPICH 4.0 is no oracle, since it adds 1 to an index of MPI_UNDEFINED. */
function realOutput() {
  if (printed) return printed;
  run(...BUILDERS["Open MPI"].fortran, "-DMODULE", source("calls.F90"), "-o", "real");
  printed = run("mpirun.openmpi", "--allow-run-as-root", "--oversubscribe", "-np", "3", "./real");
  return printed;
}

describe.each(Object.entries(BUILDERS))("built by %s", (_, { c, fortran, tool }) => {
  const withTools = withAll("gfortran", tool, "mpifort.openmpi");

  function built(...words) {
    run(...fortran, ...words, "-o", "program");
    return "./program";
  }

  withTools.each([
    ["mpif.h", "-DHEADER"],
    ["use mpi", "-DMODULE"],
    ["use mpi_f08", "-DF08"],
  ])("a program with %s prints what it prints under mpirun", (_, flag) => {
    const expected = realOutput();
    expect(expected).toMatch(/\nenvironment: 1 /);
    expect(simulate(built(flag, source("calls.F90")))).toBe(expected);
  });

  withTools("a program of MPI-1 in fixed form keeps its addresses and attributes in INTEGERs", () => {
    // Rank 2 sends 2.5 and 14, in a struct of 12 bytes that is padded to 16.
    expect(simulate(built(source("old.f")))).toBe("2.5 14 16 -42 T 4000 99\n");
  });

  withTools("C and Fortran share handles, and each callback is called in its own language", () => {
    run(...c, "-c", source("mixed.c"), "-o", "in-c.o");
    // Ranks 0 and 2 add 1 and 3. C doubles the attribute 17, and its copy function adds 1.
    expect(simulate(built(source("mixed.f90"), "in-c.o"))).toBe("4 4 35 8\n");
  });
});

needs("gfortran")("a source runs without a build, and a wrong argument is reported with its line", () => {
  const lines = ["use mpi_f08", "call MPI_Init()", "call MPI_Send(1, 1, MPI_INTEGER, 3, 0, MPI_COMM_WORLD)", "end", ""];
  writeFiles(folder, { "wrong.f90": lines.join("\n") });
  expect(() => simulate("wrong.f90")).toThrow(/wrong\.f90:3.*MPI_Send/s);
});

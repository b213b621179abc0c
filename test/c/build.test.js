import { spawnSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { delimiter, join } from "node:path";
import { test as always, expect } from "vitest";
import { simulate } from "../../node/index.ts";
import { DIST, needs, temporaryFolder, writeFiles } from "../helpers.js";

const needsAll = (...names) => names.map(needs).find((each) => each !== always) ?? always;
const test = needs("gcc");

/** A folder with these files, in which a shell has the package's commands on its PATH, as npm installs them. */
function project(files, variables = {}) {
  const [cwd, bin] = ["my work", "bin"].map((name) => join(temporaryFolder(), name));
  writeFiles(cwd, { ".keep": "", ...files });
  mkdirSync(bin);
  const commands = JSON.parse(readFileSync(new URL("../../package.json", import.meta.url), "utf8")).bin;
  for (const [name, path] of Object.entries(commands)) symlinkSync(join(DIST, "..", path), join(bin, name));
  const env = { ...process.env, PATH: `${bin}${delimiter}${process.env.PATH}`, NO_COLOR: "1", ...variables };
  const shell = (script) => spawnSync("sh", ["-ec", script], { cwd, env, encoding: "utf8" });
  const succeed = (script) => {
    const { status, stdout, stderr } = shell(script);
    expect(status, stdout + stderr).toBe(0);
    return stdout;
  };
  return { cwd, shell, succeed, read: (name) => readFileSync(join(cwd, name), "utf8") };
}

/** It spins for as many rounds as its argument says, and fails unless the ranks' sum is right. */
const SPIN = `#include <mpi.h>
#include <stdlib.h>
int main(int argc, char **argv) {
  int rank;
  volatile long rounds = atol(argv[argc - 1]);
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  while (rounds > 0) rounds = rounds - 1;
  MPI_Allreduce(MPI_IN_PLACE, &rank, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  MPI_Finalize();
  return rank != 1;
}
`;

/** A round takes a whole number of instructions, of which a default host runs 10¹⁰ a second. No timed run gives that. */
async function expectCounted(program) {
  const timeOf = async (rounds) => {
    const { status, simulatedTime } = await simulate(program, { np: 2, args: [rounds] });
    expect(status).toBe("finished");
    return simulatedTime;
  };
  const perRound = ((await timeOf("2000000")) - (await timeOf("1000000"))) * (1e10 / 1e6);
  expect(perRound).toBeGreaterThan(2.5);
  expect(perRound).toBeCloseTo(Math.round(perRound), 6);
}

needsAll("make", "g++")("a C++ program with a static and a shared library builds by make -j", () => {
  const { shell, succeed, read } = project({
    Makefile: `FLAGS = -O2 -g -march=native -flto -fPIC -pthread -Wall -Wextra -pedantic -Werror -MMD -Iinclude
CFLAGS = -std=c89 $(FLAGS) -DFACTOR=3
CXXFLAGS = -std=c++11 $(FLAGS)
app: main.o libtotal.so libparts.a
\t$(CXX) $(CXXFLAGS) -o $@ main.o -L . -Wl,--start-group -lparts -Wl,--end-group -ltotal -l mpi -lmpi_cxx '-Wl,-rpath,$$ORIGIN'
total.o: CXXFLAGS += -std=c++98
libtotal.so: total.o
\t$(CXX) -shared -o $@ $^
libparts.a: scale.o
\tar rcs $@ $^
`,
    "include/parts.h": 'extern "C" int scale(int);\nint total(int);\n',
    "scale.c": "#include <mpi.h>\nint scale(int n) { return FACTOR * n; }\n",
    "total.cpp": `#include <mpi.h>
int total(int n) { MPI_Allreduce(MPI_IN_PLACE, &n, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD); throw n; }
`,
    "main.cpp": `#include <cstdio>
#include <mpi.h>
#include "parts.h"
int main(int argc, char **argv) {
  int rank;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  try { total(scale(rank)); } catch (int sum) { if (rank == 0) std::printf("sum %d\\n", sum); }
  return MPI_Finalize();
}
`,
  });
  expect(shell('make -sj2 CC="ranksim cc" CXX="ranksim c++"')).toMatchObject({ status: 0, stderr: "" });
  expect(read("main.d")).toContain("include/parts.h");
  expect(succeed("ranksim run app --np 4")).toContain(`sum ${3 * (0 + 1 + 2 + 3)}\n`);
});

needsAll("autoconf", "make")("a project with a configure script builds, and is counted", async () => {
  const { cwd, succeed, read } = project({
    "configure.ac": `AC_INIT([spin], [1])
AC_PROG_CC
AC_CHECK_FUNCS([MPI_Init MPI_Nothing])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
`,
    "Makefile.in": "CC = @CC@\nCFLAGS = @CFLAGS@ @DEFS@\nspin: spin.o\n",
    "spin.c": SPIN,
  });
  expect(succeed("autoconf; ./configure CC=ranksim-cc; make")).toContain("whether we are cross compiling... no");
  expect(read("Makefile").match(/HAVE_MPI_\w+/g)).toEqual(["HAVE_MPI_INIT"]);
  await expectCounted(join(cwd, "spin"));
});

needsAll("cmake", "make", "clang").each([
  "-DCMAKE_C_COMPILER=ranksim-cc",
  "-DMPI_C_COMPILER=ranksim-cc",
  "-DMPI_C_COMPILER=ranksim-cc -DCMAKE_C_COMPILER=clang",
])("a CMake project builds with %s, and is counted", async (flags) => {
  const { cwd, succeed } = project({
    "CMakeLists.txt": `cmake_minimum_required(VERSION 3.12)
project(spin C)
find_package(MPI REQUIRED)
add_executable(spin spin.c)
target_link_libraries(spin MPI::MPI_C)
`,
    "spin.c": SPIN,
  });
  succeed(`cmake -B build ${flags}; cmake --build build`);
  await expectCounted(join(cwd, "build/spin"));
});

test.each([
  "cc $(ranksim cc -showme:compile) -c spin.c; cc spin.o -o spin $(ranksim cc --showme:link)",
  'eval "$(ranksim cc -show spin.c -o spin)"',
  "ranksim cc -x c - -static -o spin < spin.c",
  `echo "'spin.c' -lmpi -o s\\\\pin" > flags; ranksim cc @flags`,
])("%s builds a counted program", async (script) => {
  const { cwd, succeed } = project({ "spin.c": SPIN });
  succeed(script);
  await expectCounted(join(cwd, "spin"));
});

needs("clang")("clang warns of none of our flags, and the stack can be made larger", () => {
  const text = `#include <mpi.h>
int main(int argc, char **argv) {
  volatile char large[200 << 20];
  MPI_Init(&argc, &argv);
  large[argc] = 0;
  return MPI_Finalize() + large[argc];
}`;
  const { shell, succeed } = project({ "a.c": text }, { RANKSIM_CC: "clang -Werror" });
  const steps = ["-E a.c -o a.i", "-c a.i", "a.o -Wl,-z,stack-size=220000000 -o app"];
  expect(shell(steps.map((step) => `ranksim cc ${step}`).join(";"))).toMatchObject({ status: 0, stderr: "" });
  succeed("ranksim run app --np 2");
});

test("a program runs under AddressSanitizer, which finds its overflow", () => {
  const text = SPIN.replace("MPI_Finalize();", "if (rounds < 0) rank = ((int *)malloc(4))[argc]; MPI_Finalize();");
  const { shell, succeed } = project({ "a.c": text });
  succeed("ranksim cc -fsanitize=address a.c -o app; ranksim run app --np 2 -- 1");
  expect(shell("ranksim run app --np 2 -- -1").stderr).toMatch(/heap-buffer-overflow.*a\.c:10/s);
});

test.each(["--version", "-dumpversion", "-v", "-c missing.c", "-fno-such-flag -c a.c", "-c wrong.c", "a.h"])(
  "the messages and the status of %s are the compiler's",
  (words) => {
    const { shell } = project({ "a.c": "int a;", "a.h": "int f(void);", "wrong.c": "int a = ;" });
    const [ours, plain] = [shell(`ranksim-cc ${words}`), shell(`cc ${words}`)];
    expect([ours.status, ours.stdout, ours.stderr]).toEqual([plain.status, plain.stdout, plain.stderr]);
  },
);

test("a failed build leaves the earlier output with its date, and a good one replaces it", () => {
  const files = { "bad.c": "int f(void); int main(void) { return f(); }", "good.c": SPIN, app: "earlier" };
  const { cwd, shell, succeed, read } = project(files);
  const { mtimeMs } = statSync(join(cwd, "app"));
  expect(shell("ranksim cc bad.c -o app")).toMatchObject({ status: 1, stderr: expect.stringContaining("`f'") });
  expect([read("app"), statSync(join(cwd, "app")).mtimeMs]).toEqual(["earlier", mtimeMs]);
  succeed("ranksim cc good.c -o app");
  expect(read("app")).toMatch(/^.ELF/);
  expect(readdirSync(cwd).sort()).toEqual([".keep", ...Object.keys(files)].sort());
});

test.each(["old.o", "-L. -lold"])("WebAssembly in %s must be built again", (words) => {
  const { shell } = project({ "old.o": "\0asm\x01\0\0\0", "a.c": "int f(void); int main(void) { return f(); }" });
  expect(shell(`ar rcS libold.a old.o; ranksim cc a.c ${words}`).stderr).toMatch(/old\.[oa]: error.*build it again/s);
});

test.each([
  ["no-such-compiler", /apt install gfortran/],
  ["ranksim-fortran", /RANKSIM_FC names another/],
])("the compiler %s is refused with a hint", (name, hint) => {
  const { shell } = project({}, { RANKSIM_FC: name });
  expect(shell("ranksim fortran a.f90")).toMatchObject({ status: 2, stderr: expect.stringMatching(hint) });
});

needs("gfortran")("a source that is run gets OpenMP if it asks for it, and leaves no module behind", () => {
  const { cwd, succeed } = project({
    "a.f90": `module m
end module
program p
  use m
  use mpi
  use omp_lib
  integer :: e
  call MPI_Init(e)
  !$ print '(a, l1)', 'OpenMP ', omp_get_max_threads() > 0
  call MPI_Finalize(e)
end program
`,
  });
  expect(succeed("ranksim run a.f90 --np 1")).toContain("OpenMP T");
  expect(readdirSync(cwd).sort()).toEqual([".keep", "a.f90"]);
});

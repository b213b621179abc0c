import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { test as always, describe, expect } from "vitest";
import { findCompiler } from "../../node/native/compile/compilers.ts";
import { countingFlags, linkFlags } from "../../node/native/compile/flags.ts";
import { kitOf } from "../../node/native/kit.ts";
import { isCounted } from "../../node/native/program.ts";
import { needs, temporaryFolder, writeFiles } from "../helpers.js";

const source = (name) => fileURLToPath(new URL(`counting/${name}`, import.meta.url));

/** A folder with these files, in which commands run and give what they print. */
function workshop(files = {}) {
  const cwd = temporaryFolder();
  writeFiles(cwd, files);
  const run = (program, ...words) => execFileSync(program, words, { cwd, encoding: "utf8", stdio: "pipe" });
  const counted = (name, ...words) => run(name, ...words, ...countingFlags(findCompiler("c", name)));
  /** The result and the count of each of the `works` in work.o. */
  const measure = (...words) => {
    run("gcc", source("measure.c"), ...words, "-o", "measure");
    const lines = run("./measure").trim().split("\n");
    return lines.map((line) => line.split(" ")).map(([result, count]) => ({ result, count: Number(count) }));
  };
  return { cwd, run, counted, measure, relay: linkFlags(kitOf()) };
}

/** The counts of some bodies of functions of n, which is 20. */
function countsOf(compiler, bodies, ...flags) {
  const { counted, measure, relay } = workshop({
    "work.c": `#include <math.h>\n#include <stdlib.h>\n#include <string.h>\nchar a[1 << 20], b[1 << 20]; volatile double x;
${bodies.map((body, i) => `static long f${i}(long n) { ${body}; return 0; }`).join("\n")}
long (*const works[])(long) = {${bodies.map((_, i) => `f${i}`)}, 0};`,
  });
  counted(compiler, "-O2", ...flags, "-c", "work.c");
  return measure("work.o", "-lm", ...relay).map(({ count }) => count);
}

describe.runIf(process.arch === "x64").each(["gcc", "clang"])("with %s", (compiler) => {
  const test = needs("gcc") === always ? needs(compiler) : needs("gcc");
  const sameCode = compiler === "gcc" ? "-ffixed-r11" : "-fno-integrated-as";

  test.each(["-O0", "-O2 -g -fcf-protection", "-O3 -fPIC -fno-plt -masm=intel -pipe"])(
    "the count under %s is the number of steps that the processor takes",
    (text) => {
      const flags = [...text.split(" "), "-c", source("work.c")];
      const { run, counted, measure, relay } = workshop({
        "place.ld":
          "SECTIONS { .work : { work_start = .; plain.o(.text .text.*) work_end = .; } } INSERT BEFORE .text;",
      });
      run(compiler, ...flags, sameCode, "-o", "plain.o");
      counted(compiler, ...flags);
      const stepped = measure("-DSTEPPING", "plain.o", "-Wl,-T,place.ld,-z,now");
      expect(stepped.filter(({ count }) => count > 20)).toHaveLength(9);
      expect(measure("work.o", ...relay)).toEqual(stepped);
    },
  );

  test.each([
    "-O0",
    "-O2 -g -fcf-protection -fstack-clash-protection -fstack-protector-all",
    ...(compiler === "gcc" ? ["-O3 -fopenmp -mtls-dialect=gnu2 -flto", "-Os -mcmodel=large"] : ["-Os -fno-plt"]),
  ])("awkward code under %s computes what it does uncounted, in a library and in a program", (text) => {
    const flags = [...text.split(" "), "-fPIC"];
    const { run, counted, relay } = workshop({ "main.c": "void report(int); int main(void) { report(2); }" });
    run(compiler, ...flags, "main.c", source("awkward.c"), "-o", "plain");
    counted(compiler, ...flags, "-c", "main.c", source("awkward.c"));
    counted(compiler, ...flags, "main.o", "awkward.o", "-o", "whole", ...relay);
    counted(compiler, ...flags, "-shared", "awkward.o", "-o", "libawkward.so", ...relay);
    counted(compiler, ...flags, "main.o", "./libawkward.so", "-o", "shared", ...relay);
    expect([run("./whole"), run("./shared")]).toEqual([run("./plain"), run("./plain")]);
  });

  test("counting goes on through exceptions and destructors", () => {
    const driver = compiler === "gcc" ? "g++" : "clang++";
    const { counted, measure, relay } = workshop({
      "work.cpp": `static volatile long done;
__attribute__((noinline)) static void spin(long rounds) { for (long i = 0; i < rounds; i++) done = done + 1; }
struct Guard { long rounds; ~Guard() { spin(rounds); } };
__attribute__((noinline)) static void fail(long rounds) { Guard guard{rounds}; spin(rounds); throw rounds; }
template <long scale> long work(long n) { done = 0; try { fail(n * scale); } catch (long rounds) { spin(rounds); } return done; }
template <long scale> long calm(long n) { spin(n * scale); return 0; }
extern "C" { extern long (*const works[])(long); long (*const works[])(long) = {work<100>, work<200>, calm<100>, calm<200>, 0}; }`,
    });
    counted(driver, "-O1", "-c", "work.cpp");
    const [small, large, once, twice] = measure("work.o", "-lstdc++", ...relay);
    expect([small.result, large.result]).toEqual(["6000", "12000"]);
    // A round of `spin` runs before the throw, in the destructor and in the handler.
    expect(large.count - small.count).toBe(3 * (twice.count - once.count));
  });

  test.each([[[]], [["-fno-plt", "-D_FORTIFY_SOURCE=2"]], [["-masm=intel"]]])(
    "with %j, a copy or a fill costs an instruction for each 16 bytes",
    (flags) => {
      const calls = ["memcpy(a, b, n * SIZE)", "memmove(a + 1, a, n * SIZE)", "memset(a, 1, n * SIZE)"];
      const sized = calls.flatMap((call) => [call.replace("SIZE", "4096"), call.replace("SIZE", "16384")]);
      const counts = countsOf(compiler, sized, ...flags);
      expect(calls.map((_, i) => counts[2 * i + 1] - counts[2 * i])).toEqual(calls.map(() => (20 * 12288) / 16));
    },
  );
});

describe.runIf(process.arch === "x64")("with gcc", () => {
  const test = needs("gcc");

  test("a string instruction is charged like a call to memset", () => {
    const bodies = ["memset(a, 0, 16000)", "memset(a, 0, 48000)"];
    const [small, large] = countsOf("gcc", bodies, "-mstringop-strategy=rep_8byte");
    expect(large - small).toBe(32000 / 16);
  });

  needs("valgrind")("calls to libm and libc are charged within a third of what valgrind counts", () => {
    const loops = ["x = sin(i * 0.01) + exp(i * 0.01) + pow(1.5, i * 0.01)", "x = rand()"].map(
      (step) => `for (int i = 0; i < 20 * n; i++) ${step}`,
    );
    const sort = "for (int i = 0; i < 100 * n; i++) ((int *)a)[i] = i * 7919 % 2003; qsort(a, 100 * n, 4, order)";
    const bodies = [...loops, `int order(const void *p, const void *q) { return *(int *)p - *(int *)q; } ${sort}`];
    const { cwd, run } = workshop({
      "plain.c": `#include <math.h>\n#include <stdlib.h>\nchar a[1 << 20]; volatile double x;
${bodies.map((body, i) => `__attribute__((noipa)) void work${i}(long n) { ${body}; }`).join("\n")}
int main(void) { ${bodies.map((_, i) => `work${i}(20);`).join(" ")} }`,
    });
    run("gcc", "-O2", "plain.c", "-lm", "-Wl,-z,now");
    const dumps = bodies.flatMap((_, i) => [`--zero-before=work${i}`, `--dump-after=work${i}`]);
    run("valgrind", "--tool=callgrind", "--callgrind-out-file=out", ...dumps, "./a.out");
    for (const [i, count] of countsOf("gcc", bodies).entries()) {
      const real = Number(/^summary: (\d+)/m.exec(readFileSync(join(cwd, `out.${i + 1}`), "utf8"))[1]);
      expect(Math.abs(count / real - 1), bodies[i]).toBeLessThan(1 / 3);
    }
  });

  test("assembly that the compiler did not write under our flags is left as it is", () => {
    const { run, counted } = workshop({ "f.c": "int f(int n) { return n + 1; }" });
    run("gcc", "-S", "f.c", "-o", "foreign.s");
    counted("gcc", "-S", "f.c", "-o", "ours.s");
    counted("gcc", "-c", "foreign.s", "ours.s");
    expect(["foreign.o", "ours.o"].map((file) => run("objdump", "-d", file).includes("%gs:"))).toEqual([false, true]);
  });

  test("counted code does not link without the relay, and only a counted main leaves the mark", () => {
    const { cwd, run, counted, relay } = workshop({
      "main.c": '#include <stdio.h>\nint main(void) { printf("%ld", *(volatile long __seg_gs *)8); }',
    });
    expect(() => counted("gcc", "main.c")).toThrow(/needs_libmpi_abi/);
    counted("gcc", "main.c", "-o", "counted", "-s", "-Wl,--gc-sections", ...relay);
    run("gcc", "main.c", "-o", "plain", ...relay);
    expect([run("./counted"), run("./plain")]).toEqual(["1", "0"]);
    expect(["counted", "plain"].map((name) => isCounted(join(cwd, name)))).toEqual([true, false]);
  });

  needs("gfortran")("Fortran computes what it does uncounted", () => {
    const { run, counted, relay } = workshop({
      "p.f90": `program p
  real(8) :: a(30, 30), b(30, 30)
  character(20) :: text
  a = reshape([(sin(dble(i)), i = 1, 900)], [30, 30])
  b = matmul(a, transpose(a))
  where (b < 0) b = 0
  write (text, '(f12.6)') apply(scaled)
  print *, trim(adjustl(text)), maxloc(b)
contains
  real(8) function scaled(x)
    real(8) :: x
    scaled = x * a(2, 3)
  end function
  real(8) function apply(f)
    real(8), external :: f
    apply = f(sum(b))
  end function
end program
`,
    });
    run("gfortran", "-O2", "p.f90", "-o", "plain");
    counted("gfortran", "-O2", "p.f90", "-o", "counted", ...relay);
    expect(run("objdump", "-d", "counted")).toContain("%gs:");
    expect(run("./counted")).toBe(run("./plain"));
  });
});

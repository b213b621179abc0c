import fc from "fast-check";
import { expect, test } from "vitest";
import { memoryFiles } from "../../src/base/files.ts";
import { placeRanks } from "../../src/platforms/placement.ts";
import { cluster, errorsOf, host, load, zone } from "./helpers.js";

function place(platform, { hosts, ...options }) {
  const warnings = [];
  const placement = { seed: 1, hostfile: hosts === undefined ? undefined : "hosts", ...options };
  const placed = placeRanks(platform, placement, memoryFiles({ hosts }), ({ code }) => warnings.push(code));
  return { names: Array.from(placed, (each) => platform.hosts[each].name).join(" "), warnings };
}

const named = (...names) => load(zone("z", "None", ...names.map((name) => host(name, { core: 2 }))));

test("by default ranks go round the hosts sorted as text, as with smpirun", () => {
  expect(place(named("n2", "a", "n10", "Z"), { ranks: 5 })).toEqual({
    names: "Z a n10 n2 Z",
    warnings: ["host-order"],
  });
});

test.each([
  [2, []],
  [3, ["host-order"]],
])("the order of n0 to n11 is worth a warning only once it shows (%i ranks)", (ranks, warnings) => {
  expect(place(load(cluster({ radical: "0-11" })), { ranks }).warnings).toEqual(warnings);
});

test.each([
  [{ mapBy: "core" }, "c c a a b b"],
  [{ mapBy: "node" }, "c a b"],
  [{ mapBy: "node", ranks: 4 }, "c a b c"],
  [{ hosts: "b:2\na", ranks: 5 }, "b b a b b"],
  [{ hosts: "a\nc:0\nb\na" }, "a b a"],
  [{ hosts: "\ufeff# rack\r\n b slots=2 max_slots=4 \r\n\r\n\ta : 1 # spare\r\n" }, "b b a"],
  [{ hosts: "b\na:1", mapBy: "core" }, "b b a"],
  [{ hosts: "b\na:1\nb\nb", mapBy: "core" }, "b b b a"],
  [{ hosts: "b:2\na:2", mapBy: "node", ranks: 4 }, "b a b a"],
])("%j places ranks on %s", (options, names) => {
  expect(place(named("c", "a", "b"), options).names).toBe(names);
});

test("a host's name may hold a colon or a space", () => {
  expect(place(named("rack:1", "Cpu A"), { hosts: "rack:1\nCpu A:1\nrack:1:1" }).names).toBe("rack:1 Cpu A rack:1");
});

test("more ranks than cores is a warning", () => {
  expect([4, 5].map((ranks) => place(named("a", "b"), { ranks }).warnings)).toEqual([[], ["oversubscribed"]]);
});

test("random placement depends on the seed alone, and uses each core once before any twice", () => {
  const platform = load(cluster({ radical: "0-7", core: 3 }));
  const draw = (seed, ranks) => place(platform, { mapBy: "random", seed, ranks }).names;
  const property = fc.property(fc.nat(), fc.integer({ min: 1, max: 3 }), (seed, rounds) => {
    const names = draw(seed, 24 * rounds);
    expect(draw(seed, 24 * rounds)).toBe(names);
    expect(draw(seed + 1, 24 * rounds)).not.toBe(names);
    expect(names.split(" ").sort()).toEqual(platform.hosts.flatMap(({ name }) => Array(3 * rounds).fill(name)));
  });
  fc.assert(property, { seed: 6, numRuns: 50 });
});

test("a host file's errors come at once, with their lines", () => {
  expect(errorsOf(() => place(named("alice", "bob"), { hosts: "alise:2\nbob\nbob:two\nbob 4" }))).toMatchObject([
    { file: "hosts", line: 1, hint: 'did you mean "alice"?' },
    { line: 3, code: "bad-hostfile" },
    { line: 4, hint: expect.stringContaining("name:4") },
  ]);
});

test.each([
  [{ hosts: "# none\na:0" }, "bad-hostfile"],
  [{ hosts: "a:99999999999" }, "bad-hostfile"],
  [{ ranks: 0 }, "bad-rank-count"],
  [{ ranks: 1e12 }, "bad-rank-count"],
])("%j is refused", (options, code) => {
  expect(errorsOf(() => place(named("a"), options))).toMatchObject([{ code }]);
});

// Usage: node .ci/e3sm-maps.mjs FOLDER
// The folder holds E3SM-IO's maps for 16 ranks. The totals for F and G are those of the benchmark itself. Those for I
// are computed from the maps, because the benchmark gives a rank the wrong slice of a map that has filler.

import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { CLI } from "../bench/setup.mjs";

const folder = process.argv[2];

/** For each file: requests, bytes, bytes as floats, and blob's requests. */
const TOTALS = {
  F: [
    [1977687, 33673696, 16849048, 6459],
    [38332, 661776, 343088, 651],
  ],
  G: [[12398, 8296404, 8296404, 1147]],
  I: [
    [1616270, 74980436, 37512904, 9150],
    [1508910, 69996996, 35021184, 9022],
  ],
};
const MAP_REQUESTS = { F: [47, 407, 29304], G: [125, 214, 285, 879, 593, 285], I: [976, 14640, 9760, 8784, 16592] };

function check(title, params, expected) {
  const words = Object.entries(params).flatMap(([name, value]) => ["--param", `${name}=${value}`]);
  const command = [CLI, "run", "e3sm-io", "--np", "16", "--platform", "parallel-fs", ...words, "--json"];
  const { status, stdout, stderr } = spawnSync(process.execPath, command, { encoding: "utf8" });
  if (status !== 0) throw new Error(`${title} does not run:\n${stdout}${stderr}`);
  const found = JSON.parse(stdout).ranks[0].value.files.map(({ requests, dataBytes }) => [requests, dataBytes]);
  const holds = isDeepStrictEqual(found, expected);
  console.log(
    `${holds ? "ok    " : "FAILED"} ${title}: ${found.join(" ")}${holds ? "" : `, not ${expected.join(" ")}`}`,
  );
  if (!holds) process.exitCode = 1;
}

const canonicalOf = (name) => TOTALS[name].map(([requests, bytes]) => [requests, bytes]);

for (const [name, files] of Object.entries(TOTALS)) {
  const given = { case: name, map: join(folder, `map_${name.toLowerCase()}_case_16p.nc`) };
  const index = MAP_REQUESTS[name].reduce((sum, requests) => sum + 20 * 16 + 8 * requests, 0);
  const asFloats = files.map(([requests, , bytes]) => [requests, bytes]);
  const asBlobs = files.map(([, bytes, , requests]) => [requests, bytes + index]);
  check(`${name} canonical`, { ...given, strategy: "canonical" }, canonicalOf(name));
  check(`${name} history`, { ...given, output: "history" }, asFloats);
  check(`${name} blob`, { ...given, strategy: "blob" }, asBlobs);
}

const texts = readdirSync(folder).filter((name) => name.endsWith(".dat"));
const map = texts
  .sort()
  .map((name) => join(folder, name))
  .join();
check("F from .dat files", { map }, canonicalOf("F"));
check("F read, from their folder", { map: folder, operation: "read" }, canonicalOf("F"));

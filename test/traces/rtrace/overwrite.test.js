import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { replay } from "../../../src/node/index.ts";
import { refusal, temporaryFolder, writeFiles } from "../../helpers.js";

const RECORDING = "0 rtrace 1 1\n0 compute 5 10 20\n0 end\n";

test.each([
  ["a.rtrace", "./a.rtrace"],
  ["a.ti.txt", "a.ti"],
])("a replay of %s is not written over it as %s", async (name, out) => {
  const folder = temporaryFolder();
  writeFiles(folder, { [name]: RECORDING });
  const { message } = await refusal(() => replay(join(folder, name), { out: [`${folder}/${out}`] }));
  expect(message).toContain("would replace the trace");
  expect(readFileSync(join(folder, name), "utf8")).toBe(RECORDING);
});

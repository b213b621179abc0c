import { runInNewContext } from "node:vm";
import { expect, test } from "vitest";
import { inlineConstants } from "../../scripts/inline-constants.mjs";

const inlined = (body) => inlineConstants(`(function () { ${body} })`);

test("a constant and a table's field become numbers", () => {
  const bundle = inlined("var END, Flag; END = -1; Flag = { send: 2 }; return 5 - END + Flag.send;");
  expect(bundle).toContain("return 5 - (-1) + (2);");
  expect(runInNewContext(bundle)()).toBe(8);
});

test.each([
  ["assigned twice", "var N = 1; N = 2; return N;"],
  ["counted up", "var N = 1; N++; return N;"],
  ["added to", "var N = 1; N += 1; return N;"],
  ["assigned by a pattern", "var N = 1; [N] = [2]; return N;"],
  ["the variable of a loop", "var N = 1; for (N of [2]); return N;"],
  ["declared by a loop", "var N = 1; for (var N of [2]); return N;"],
  ["declared by a pattern", "var N = 1; var { N } = { N: 2 }; return N;"],
  ["a table that is written to", "var Flag = { send: 1 }; Flag.send = 2; return Flag.send;"],
  ["also a key", "var N = 1; return { N: 2 }.N;"],
  ["a shorthand property", "var N = 2; return { N }.N;"],
])("a name that is %s keeps its meaning", (_, body) => {
  expect(runInNewContext(inlined(body))()).toBe(2);
});

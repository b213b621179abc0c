import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { DIST, flatCluster, needs, props, temporaryFolder, writeFiles } from "../helpers.js";
import { BROWSER, launchBrowser, openPage } from "./browser.js";

const ODD = `</script><img src=x> it's slow`;

// The ranks share 8 Gflop, and rank 0 has 1 Gflop more. So n hosts of s Gflop/s take (8 / n + 1) / s seconds.
const FILES = {
  "my study/work.js": `import { program } from "ranksim";
    export default program(function* (mpi) {
      const { rank, size } = mpi.world;
      if (size === 3) throw new Error("8 is not a multiple of <b>3</b>");
      yield* mpi.compute({ flops: 8e9 / size + (rank === 0 ? 1e9 : 0) });
    });`,
  "my study/cluster.xml": flatCluster({ radical: `1-\${np}`, speed: `\${speed}` }),
  "my study/one.xml": flatCluster({ speed: "2Gf" }),
  "my study/one.yaml": "program: work.js\nplatform: one.xml\nnp: 1",
  "my study/study.yaml": `
    program: work.js
    platform: cluster.xml
    vary:
      np: [1, 2, 3, 4]
      cpu:
        ${JSON.stringify(ODD)}: { speed: 1Gf, each: 100 }
        fast: { speed: 2Gf, each: 300 }
    deadline: 4s
    price:
      host: \${each}`,
};

const shell = (command, cwd) =>
  spawnSync("sh", ["-c", `ranksim() { "$NODE" "$CLI" "$@"; }; ${command}`], {
    cwd,
    encoding: "utf8",
    env: { ...process.env, NODE: process.execPath, CLI: join(DIST, "cli.js") },
  });

needs(BROWSER)("a study's report recommends, and a point of it gives the command that repeats its run", async () => {
  const folder = temporaryFolder();
  writeFiles(folder, FILES);
  expect(shell("ranksim study 'my study/study.yaml' -o out", folder).stderr).toContain("out/report.html");
  const browser = await launchBrowser();
  onTestFinished(() => browser.close());
  const permissions = ["clipboard-read", "clipboard-write"];
  const { page, faults } = await openPage(browser, join(folder, "out/report.html"), { permissions });
  const selected = () => page.textContent("#details h2");

  // Four slow hosts take 3 s for 400, and two fast ones 2.5 s for 600.
  expect(await page.textContent(".finding b")).toBe(`np=4, cpu=${ODD}`);
  expect(await page.locator("#recommendation .time").allTextContents()).toEqual(["3 s", "400"]);
  expect(await page.textContent("#recommendation")).toContain("25% under the deadline");
  expect(await page.locator("#winners tr", { hasText: /^fast/ }).textContent()).toBe("fastnp=22.5 s600");
  expect(await page.locator(".reason").first().textContent()).toContain("8 is not a multiple of <b>3</b>");

  // Efficiency is 9 / (8 + n): 9/10 at two ranks and 9/12 at four, so they lie 0.1 and 0.25 below one rank's.
  const efficiency = page.getByRole("group", { name: "Efficiency against ranks" });
  const [one, two, four] = await Promise.all(
    [1, 2, 4].map((np) => efficiency.getByRole("button", { name: `np=${np}, cpu=fast` }).boundingBox()),
  );
  expect((two.y - one.y) / (four.y - one.y)).toBeCloseTo(0.1 / 0.25, 2);

  await page.getByRole("group", { name: "Time against ranks" }).getByRole("button", { name: "np=2, cpu=fast" }).click();
  expect(await selected()).toBe("np=2, fast");
  await page.getByRole("button", { name: "Copy" }).click();
  await page.getByRole("button", { name: "Copied" }).waitFor();
  const command = await page.evaluate(() => navigator.clipboard.readText());
  const { stdout } = shell(`${command} --json`, await page.textContent("#folder"));
  expect(JSON.parse(stdout).simulatedTime).toBeCloseTo(2.5, 9);
  expect(existsSync(join(folder, "run.html"))).toBe(true);

  // By time, the rows start with four fast hosts and then two. The arrows walk them.
  await page.locator("#designs").getByRole("button", { name: "time" }).click();
  await page.locator('#designs tr[tabindex="0"]').press("ArrowUp");
  expect(await selected()).toBe("np=4, fast");
  expect(faults).toEqual([]);

  // One fast host takes 4.5 s. A study that varies nothing has no name to set in bold.
  shell("ranksim study 'my study/one.yaml' -o one", folder);
  const only = await openPage(browser, join(folder, "one/report.html"));
  expect(await only.page.innerHTML(".finding")).toBe("The only design takes 4.5 s.");
});

needs(BROWSER)("a report shows the timing and the likely range, and a study's recommends none of a tie", async () => {
  const folder = temporaryFolder();
  // A sleep is all uncertain, so these take 0.8 to 1.25 times their length: 4 s and 5 s overlap, and 8 s stands apart.
  writeFiles(folder, {
    "p.xml": flatCluster({}, { inside: props({ "calibration/error": 1.25 }) }),
    ...Object.fromEntries([4, 5, 8].map((seconds) => [`${seconds}.txt`, `0 sleep ${seconds}\n`])),
    "s.yaml": "platform: p.xml\nvary: { trace: [4.txt, 5.txt, 8.txt] }\ndeadline: 6s",
  });
  shell("ranksim study s.yaml -o out; ranksim replay 4.txt --platform p.xml -o run.html", folder);
  const browser = await launchBrowser();
  onTestFinished(() => browser.close());

  const { page, faults } = await openPage(browser, join(folder, "out/report.html"));
  expect(await page.textContent("header")).toContain("realistic timing");
  expect(await page.textContent(".finding")).toMatch(/^No single design is recommended.*trace=4.txt; trace=5.txt/);
  expect(await page.locator("#designs tbody .standing").allTextContents()).toEqual(["tied", "may be latetied", "late"]);
  expect(await page.textContent("#alike")).toContain("4 s to 6.25 s");

  const run = await openPage(browser, join(folder, "run.html"));
  expect(await run.page.textContent(".answer")).toMatch(/4 slikely 3.2 s to 5 s.*realistic\stiming/);
  expect(await run.page.textContent(".range li")).toContain("× 1.25The calibration was 25% off");
  expect([...faults, ...run.faults]).toEqual([]);
});

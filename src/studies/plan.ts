// Turns a study's file into jobs, and finds every mistake that can be found without running one.
import { type Diagnostic, locate, RanksimError, toDiagnostic } from "../base/errors.ts";
import { type Files, readText } from "../base/files.ts";
import { LIMITS } from "../base/limits.ts";
import { badValue, nonNegative, oneOf, positive, time } from "../base/options.ts";
import { plural, quote, suggest } from "../base/text.ts";
import { readNumber } from "../base/units.ts";
import { placeRanks } from "../platforms/placement.ts";
import { allOptions, resolveSettings } from "../simulation/options.ts";
import { DEFAULT_RANKS } from "../simulation/simulation.ts";
import { type Parameterized, readParam, resolveParams } from "../smpi/api/workload.ts";
import { type Axis, axesOf, type Combination, combinationsOf, read, type Value } from "./file/choices.ts";
import { STUDY_FILE, type StudyDocument } from "./file/schema.ts";
import { Machines, type PlannedMachine } from "./machines.ts";
import type { Design, Job, Plan, Pricing } from "./study.ts";
import { YamlDocument } from "./yaml-document.ts";

const JOULES_PER_KWH = 3.6e6;

const IDLE_CORES: Diagnostic = {
  code: "idle-cores",
  message: "each host gets one rank, as with smpirun, so its other cores are idle",
  hint: "add map-by: core for a rank on each core, or map-by: node to keep one on each host",
};

/** A program or a trace, looked into. */
export interface Subject extends Parameterized {
  /** What a job runs, which for C is the built module. */
  readonly path: string;
  /** Of all the files that it is made of. */
  readonly digest: string;
  /** A trace's own. */
  readonly ranks?: number;
}

/** What planning needs of the machine that it runs on. */
export interface Planner {
  readonly files: Files;
  /** `path` is where the study's `name` for it leads. Throws a RanksimError if it cannot be run. It is asked for the same one many times. */
  inspect(command: Job["command"], path: string, name: string): Promise<Subject>;
  digest(text: string): string;
  /** Undefined if there is no such file. */
  digestFile(path: string): string | undefined;
  /** Keeps a platform whose names have been filled in, and returns its path. */
  keep(xml: string): string;
  absolute(path: string): string;
}

function whole(least: number, most: number) {
  return (text: string) => {
    const value = readNumber(text);
    if (Number.isInteger(value) && value >= least && value <= most) return value;
    throw badValue(text, `a whole number from ${least} to ${most}`);
  };
}

function seedsOf(study: StudyDocument, fixed: Combination): number[] {
  const { seeds } = study.data;
  if (seeds === undefined) return [0];
  if (!Array.isArray(seeds))
    return [...new Array(read(fixed.at("seeds") as Value, "seeds", whole(1, LIMITS.studyRuns))).keys()];
  const listed = seeds.map((_, i) => read(fixed.at("seeds", i) as Value, "seeds", whole(0, 2 ** 32 - 1)));
  if (new Set(listed).size === listed.length) return listed;
  throw study.error(
    ["seeds"],
    "a seed is listed twice",
    "runs with one seed are the same, so they tell nothing of the spread",
  );
}

function pricingOf(
  study: StudyDocument,
  choice: Combination,
  { hardware, hasWattages }: PlannedMachine,
): Pricing | undefined {
  if (!study.data.price) return undefined;
  const price = (key: string, usual = 0) => {
    const value = choice.at("price", key);
    return value ? read(value, `price.${key}`, nonNegative.parse) : usual;
  };
  if (choice.at("price", "runs") && !choice.at("price", "energy"))
    throw study.error(
      ["price", "runs"],
      "runs counts only towards the energy, which has no price",
      "add energy: 0.2, for a kWh",
    );
  if (price("energy") > 0 && !hasWattages) {
    throw study.error(
      ["price", "energy"],
      "energy has a price, but not every host has a wattage",
      'give each a prop such as <prop id="wattage_per_state" value="100:120:200"/>',
    );
  }
  return {
    hosts: price("host") * hardware.hosts,
    links: price("link") * hardware.links,
    switches: price("switch") * hardware.switches,
    fixed: price("fixed"),
    perJoule: (price("energy") * price("runs", 1)) / JOULES_PER_KWH,
  };
}

class Planning {
  readonly warnings = new Map<string, Diagnostic>();
  /** What a varied name may be called to take effect by itself. */
  readonly keys = new Set(["np", "platform", "hostfile", "map-by", "trace", "program"]);
  private readonly machines: Machines;
  private readonly checkedInputs = new Set<string>();
  private readonly optionKeys = new Set(allOptions().flatMap(({ key, aliases = [] }) => [key, ...aliases]));

  constructor(
    private readonly study: StudyDocument,
    private readonly host: Planner,
    private readonly seeds: readonly number[],
  ) {
    this.machines = new Machines(study.file, host);
  }

  async design(choice: Combination): Promise<Design> {
    const { study, host } = this;
    const warn = (warning: Diagnostic) =>
      this.warnings.set(warning.code, this.warnings.get(warning.code) ?? toDiagnostic(warning));
    const setting = (key: string) => choice.setting(key, [key]);
    const [trace, program] = [setting("trace"), setting("program")];
    const named = trace ?? program;
    if (!named || (trace && program))
      throw study.error(
        ["program"],
        "a study needs a trace or a program, and only one of them",
        "add a line such as trace: trace.txt",
      );
    const command = trace ? "replay" : "run";
    const subject = await host.inspect(command, host.files.beside(study.file, named.text), named.text).catch((error) =>
      locate(named.at, () => {
        throw error;
      }),
    );
    const extra = trace && ["params", "args"].find((key) => key in study.data);
    if (extra) throw study.error([extra], `a trace has no ${extra}`, "remove them, or study a program");

    const params = this.entries(choice, "params", (name) => Object.hasOwn(subject.params, name));
    for (const [name, { text, at }] of params) locate(at, () => readParam(subject, name, text));
    const given = Object.fromEntries(params.map(([name, { text }]) => [name, text]));
    locate(params.at(-1)?.[1].at, () => resolveParams(subject, given));
    const cfg = this.entries(choice, "cfg", (name) => name.includes("/") || this.optionKeys.has(name));
    for (const [key, { text, at }] of cfg)
      locate(at, () => resolveSettings(new Map(), [[key, text]], (warning) => warn({ ...warning, at })));
    const [count, hostfile, mapping] = [setting("np"), setting("hostfile"), setting("map-by")];
    const np = count && read(count, "np", whole(1, LIMITS.ranks));
    if (count && np !== (subject.ranks ?? np)) {
      throw new RanksimError("rank-count", `the trace describes ${plural(subject.ranks ?? 0, "rank")}, not ${np}`, {
        at: count.at,
        hint: "leave np out, or vary the trace with it",
      });
    }
    const machine = this.machines.open(setting("platform"), choice, subject.ranks ?? np ?? DEFAULT_RANKS);
    const placement = {
      hostfile: hostfile && host.absolute(host.files.beside(study.file, hostfile.text)),
      mapBy: mapping && read(mapping, "map-by", oneOf(["core", "node", "random"]).parse),
    };
    resolveSettings(machine.platform.config, [], warn);
    const hostOfRank = locate((hostfile ?? count)?.at, () =>
      placeRanks(machine.platform, { ...placement, ranks: subject.ranks ?? np, seed: 0 }, host.files, warn),
    );
    const ranks = hostOfRank.length;
    if (program && !count && !hostfile && !mapping && machine.platform.hosts.some(({ cores }) => cores > 1))
      warn({ ...IDLE_CORES, at: setting("platform")?.at });

    // A parameter or an argument that names a file beside the study is that file.
    const args = study.data.args?.map((_, i) => this.pathOf(choice.at("args", i) as Value));
    const paths = params.map(([name, value]) => [name, this.pathsOf(subject, name, value)] as const);
    const placed = Object.fromEntries(paths.map(([name, each]) => [name, each.join()]));
    const input = params.find(([name]) => subject.rules?.params[name].pathsOf) ?? params.at(-1);
    locate(input?.[1].at, () => this.checkInput(subject, placed, ranks));
    const texts: Record<string, string> = Object.fromEntries(cfg.map(([key, { text }]) => [key, text]));
    if (machine.hasWattages && !texts.plugin?.includes("host_energy"))
      texts.plugin = [texts.plugin, "host_energy"].filter(Boolean).join();
    const options = {
      platform: machine.path,
      np,
      ...placement,
      cfg: texts,
      ...(program && { params: placed, args }),
    };
    const contentOf = (text: string | undefined) => text && (host.digestFile(text) ?? text);
    const inputs = [
      command,
      subject.digest,
      machine.digest,
      np,
      contentOf(placement.hostfile),
      placement.mapBy,
      Object.entries(texts).sort(),
    ];
    inputs.push(
      paths.map(([name, each]) => [name, each.map(contentOf).join()] as [string, string]).sort(),
      JSON.stringify(args?.map(contentOf)),
    );
    const jobs = this.seeds.map((seed, i): Job => {
      // Recording a run nearly doubles its time, so only the first seed's is explained.
      const explain = i === 0;
      return {
        hash: host.digest(JSON.stringify([inputs, seed, explain])),
        command,
        subject: subject.path,
        options: { ...options, seed, explain },
      };
    });
    const pricing = pricingOf(study, choice, machine);
    for (const name of Object.keys(subject.params)) this.keys.add(name);
    const spareHosts = machine.hardware.hosts - new Set(hostOfRank).size;
    return { values: choice.values, ranks, hardware: machine.hardware, spareHosts, pricing, jobs };
  }

  private entries(
    choice: Combination,
    section: "params" | "cfg",
    belongs: (name: string) => boolean,
  ): [string, Value][] {
    const names = new Set([
      ...Object.keys(this.study.data[section] ?? {}),
      ...[...choice.names.keys()].filter(belongs),
    ]);
    return Array.from(names, (name) => [name, choice.setting(name, [section, name]) as Value]);
  }

  /** The files that a parameter names, or else its text. */
  private pathsOf({ rules }: Subject, name: string, value: Value): string[] {
    const { host, study } = this;
    const { pathsOf } = rules?.params[name] ?? {};
    if (!pathsOf) return [this.pathOf(value)];
    const place = (each: string) => host.absolute(host.files.beside(study.file, each));
    const paths = locate(value.at, () => pathsOf(value.text, host.files, place));
    return paths.length > 0 ? paths : [value.text];
  }

  /** Has a built-in workload read its input, once for all the designs that differ in other ways. */
  private checkInput(subject: Subject, params: Record<string, string>, ranks: number): void {
    const key = JSON.stringify([subject.path, params, ranks]);
    if (!subject.rules?.prepare || this.checkedInputs.has(key)) return;
    this.checkedInputs.add(key);
    subject.rules.prepare(resolveParams(subject, params) as never, { files: this.host.files, ranks, seed: 0 });
  }

  private pathOf({ text }: Value): string {
    const path = this.host.files.beside(this.study.file, text);
    return text !== "" && this.host.digestFile(path) !== undefined ? this.host.absolute(path) : text;
  }
}

/** A name that goes nowhere would make designs that differ in their labels only. */
function requireUsed(axes: readonly Axis[], choices: readonly Combination[], keys: Iterable<string>): void {
  const used = new Set(choices.flatMap((choice) => [...choice.used]));
  for (const axis of axes) {
    const { sets } = axis.choices[0];
    // A named choice is there for the names that it sets.
    const [name, value] = [...sets].find(([each]) => !used.has(each) && (each !== axis.name || sets.size === 1)) ?? [];
    if (name === undefined) continue;
    const own = choices[0].overridden.get(name);
    if (own) {
      throw new RanksimError("bad-study", `${quote(name)} is varied, but line ${own.line} gives it one value`, {
        at: value?.at,
        hint: "remove one of the two",
      });
    }
    const usual = `write \${${name}} in this file or in the platform, or name it after a key or a parameter that is not set otherwise`;
    const hint = suggest(
      name,
      [...keys].filter((key) => key !== name),
      usual,
    );
    throw new RanksimError("bad-study", `${quote(name)} is varied, but nothing uses it`, { at: value?.at, hint });
  }
}

export async function planStudy(file: string, host: Planner): Promise<Plan> {
  const study = new YamlDocument(readText(host.files, file, LIMITS.studyBytes), file, STUDY_FILE);
  const axes = axesOf(study);
  // These keys are the whole study's, so no varied name goes into them.
  const [fixed] = combinationsOf(study, []);
  const limit = <T>(key: string, parse: (text: string) => T) => {
    const value = fixed.at(key);
    return value && read(value, key, parse);
  };
  const seeds = seedsOf(study, fixed);
  const choices = combinationsOf(study, axes);
  if (choices.length * seeds.length > LIMITS.studyRuns) {
    throw study.error(
      ["seeds"],
      `that makes more than ${plural(LIMITS.studyRuns, "run")}`,
      "vary fewer values, or take fewer seeds",
    );
  }
  const [deadline, budget] = [limit("deadline", positive(time).parse), limit("budget", nonNegative.parse)];
  if (budget !== undefined && Object.keys(study.data.price ?? {}).length === 0)
    throw study.error(["budget"], "there is a budget, but nothing has a price", "add price: { host: 4000 }");

  const planning = new Planning(study, host, seeds);
  const designs: Design[] = [];
  for (const choice of choices) designs.push(await planning.design(choice));
  requireUsed(axes, choices, planning.keys);
  return {
    title: fixed.at("title")?.text ?? file,
    axes: axes.map(({ name, choices: all }) => ({ name, values: all.map(({ label }) => label) })),
    designs,
    deadline,
    budget,
    timeout: limit("timeout", positive(time).parse) ?? 3600,
    warnings: [...planning.warnings.values()],
  };
}

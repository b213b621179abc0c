// The quick controls of the machine.
import type { RanksimError } from "../../../base/errors.ts";
import { capital } from "../../../base/text.ts";
import {
  PLATFORM_FILE,
  parseRanks,
  QUANTITIES,
  type SmallMachine,
  TOPOLOGIES,
} from "../../../studies/lessons/machine.ts";
import { type Child, fill, h } from "../../viewer/dom.ts";
import type { Contents } from "../contents.ts";
import type { Desk } from "./desk.ts";

const SUGGESTED = {
  ranks: ["2", "4", "8", "16", "64"],
  bandwidth: ["10MBps", "100MBps", "1GBps", "10GBps", "100GBps"],
  latency: ["0us", "1us", "10us", "100us", "1ms"],
};

const option = (value: string, words = value) => h("option", { value }, words);
const options = (values: Iterable<string>) => Array.from(values, (value) => option(value));
const labelled = (words: string, ...controls: Child[]) => h("label", {}, h("span", {}, words), controls);

interface Controls {
  readonly element: HTMLElement;
  /** Takes what is typed in a field that the reader has not left yet. Returns false if that is refused. */
  commit(): boolean;
}

/** `onChange` follows each change that the reader makes here. */
export function controls({ algorithms }: Contents, desk: Desk, onChange: () => void): Controls {
  const complaint = h("p", { class: "complaint", role: "alert" });
  const commits: (() => boolean)[] = [];
  const set = (change: Partial<SmallMachine>) => {
    desk.change({ machine: { ...desk.task.machine, ...change } });
    onChange();
  };

  function field(name: keyof typeof SUGGESTED, read: (text: string) => string | number): Child {
    const isEdited = () => !input.disabled && input.value !== String(desk.task.machine[name]);
    const commit = () => {
      try {
        desk.change({ machine: { ...desk.task.machine, [name]: read(input.value.trim()) } });
        return true;
      } catch (error) {
        const { message, hint } = error as RanksimError;
        complaint.textContent = `${capital(name)}: ${message}${hint ? `; ${hint}` : ""}. It stays ${desk.task.machine[name]}.`;
        input.value = String(desk.task.machine[name]);
        return false;
      }
    };
    const change = () => isEdited() && commit() && onChange();
    commits.push(() => !isEdited() || commit());
    const input = h("input", { name, list: `${name}-values`, spellcheck: "false", autocomplete: "off", change });
    desk.follow(() => {
      const { machine, trace } = desk.task;
      input.disabled = name === "ranks" ? trace !== undefined : machine.platform !== undefined;
      input.value = input.disabled ? "" : String(machine[name]);
    });
    return [labelled(capital(name), input), h("datalist", { id: `${name}-values` }, options(SUGGESTED[name]))];
  }

  const quantity = (name: keyof typeof QUANTITIES) =>
    field(name, (text) => {
      QUANTITIES[name].parse(text);
      return text;
    });

  const topology = h("select", {
    name: "topology",
    change: () =>
      set(
        topology.value === PLATFORM_FILE
          ? { platform: desk.platform }
          : { platform: undefined, topology: topology.value as SmallMachine["topology"] },
      ),
  });

  const collectives = Object.keys(algorithms);
  const collective = h("select", { name: "collective", change: () => showAlgorithms() }, options(collectives));
  const algorithm = h("select", {
    name: "algorithm",
    change: () => {
      const others = Object.entries(desk.task.machine.cfg).filter(([key]) => key !== `smpi/${collective.value}`);
      set({
        cfg: Object.fromEntries(algorithm.value ? [...others, [`smpi/${collective.value}`, algorithm.value]] : others),
      });
    },
  });
  function showAlgorithms(): void {
    const chosen = desk.task.machine.cfg[`smpi/${collective.value}`] ?? "";
    const names = new Set([...algorithms[collective.value], ...(chosen ? [chosen] : [])]);
    fill(algorithm, option("", "the usual"), options(names)).value = chosen;
  }

  let shown: Desk["exercise"] | undefined;
  desk.follow(() => {
    const { machine, program } = desk.task;
    if (shown !== desk.exercise) {
      const isMeant = (name: string) =>
        `smpi/${name}` in machine.cfg ||
        program.includes(`world.${name}(`) ||
        desk.exercise.goal?.without?.[0] === name;
      collective.value = collectives.find(isMeant) ?? "bcast";
    }
    shown = desk.exercise;
    const choices = Object.entries(TOPOLOGIES).map(([name, { words }]) => option(name, words));
    fill(topology, choices, desk.platform !== undefined && option(PLATFORM_FILE));
    topology.value = machine.platform === undefined ? machine.topology : PLATFORM_FILE;
    complaint.textContent = "";
    showAlgorithms();
  });

  const element = h(
    "div",
    { class: "controls", role: "group", "aria-label": "The machine" },
    field("ranks", parseRanks),
    quantity("bandwidth"),
    quantity("latency"),
    labelled("Topology", topology),
    labelled("Collective", collective),
    labelled("Its algorithm", algorithm),
    complaint,
  );
  return { element, commit: () => commits.every((commit) => commit()) };
}

import { RanksimError } from "../../base/errors.ts";
import { readText } from "../../base/files.ts";
import { LIMITS } from "../../base/limits.ts";
import { quote, suggest } from "../../base/text.ts";
import { readNumber } from "../../base/units.ts";
import { parseProfile } from "../profile.ts";
import type { Profile } from "../resources.ts";
import type { Draft } from "./draft.ts";
import type { Element } from "./element.ts";

const FIELDS = {
  HOST_AVAIL: "stateProfile",
  SPEED: "speedProfile",
  LINK_AVAIL: "stateProfile",
  BANDWIDTH: "bandwidthProfile",
  LATENCY: "latencyProfile",
} as const;

/** The profile in the file that an attribute names. */
export function readProfileFile(element: Element, attribute: string, draft: Draft): Profile | undefined {
  const name = element.optional(attribute);
  if (name === undefined) return undefined;
  const { files, profileFiles } = draft;
  if (profileFiles.has(name)) return profileFiles.get(name);
  const profile = element.read(attribute, () => {
    const [path, other] = [name, files.beside(draft.path, name)].filter((each) => files.size(each) !== undefined);
    if (path === undefined) {
      throw new RanksimError("no-such-file", `cannot find the profile ${quote(name)}`, {
        hint: "it is looked for in the working directory, and beside the platform",
      });
    }
    const text = readText(files, path, LIMITS.textFileBytes);
    if (other !== undefined && readText(files, other, LIMITS.textFileBytes) !== text) {
      const message = `${quote(name)} is one file in the working directory, and a different one beside the platform`;
      throw new RanksimError("ambiguous-profile", message, { hint: "write an absolute path, or rename one of them" });
    }
    return parseProfile(text, { file: path });
  });
  profileFiles.set(name, profile);
  return profile;
}

/** Reads each <trace>, and gives it to the hosts and links that a <trace_connect> names. */
export function connectTraces(draft: Draft): void {
  const traces = new Map<string, Profile | undefined>();
  const unused = new Map<string, Element>();
  for (const element of draft.traceElements.filter(({ tag }) => tag === "trace")) {
    const id = element.get("id") ?? "";
    if (traces.has(id)) element.error("duplicate-name", `${element.label} is declared twice`, "rename one");
    traces.set(id, readTrace(element, draft));
    unused.set(id, element);
  }
  for (const element of draft.traceElements.filter(({ tag }) => tag === "trace_connect")) {
    const id = element.get("trace");
    if (id === undefined) continue;
    if (!traces.has(id) && !traces.has("")) {
      element.error("unknown-trace", `there is no trace ${quote(id)}`, suggest(id, traces.keys(), "declare a <trace>"));
    }
    unused.delete(id);
    connect(element, traces.get(id), draft);
  }
  for (const element of unused.values()) {
    element.overlook(
      "ignored-trace",
      `${element.label} has no effect`,
      "give it to a host or link with <trace_connect>",
    );
  }
}

function readTrace(element: Element, draft: Draft): Profile | undefined {
  const period = element.readOptional("periodicity", (text) => {
    const seconds = readNumber(text);
    if (!Number.isNaN(seconds)) return seconds > 0 ? seconds : undefined;
    throw new RanksimError("bad-value", `${quote(text)} is not a number`, {
      hint: "give seconds, or -1 for no repeat",
    });
  });
  if (!element.optional("file")) return element.attempt(() => parseProfile(element.text, element.at, period));
  if (period || element.text.trim()) {
    const message = `${element.label} has a file, so its own ${period ? "periodicity" : "text"} is ignored`;
    element.overlook("ignored-attribute", message, "put the events, and a PERIODICITY line if need be, in the file");
  }
  return readProfileFile(element, "file", draft);
}

function connect(element: Element, profile: Profile | undefined, draft: Draft): void {
  const kinds = Object.keys(FIELDS) as (keyof typeof FIELDS)[];
  const kind = element.choice("kind", kinds, "HOST_AVAIL");
  if (!kind) return;
  const field = FIELDS[kind];
  const withProfile = <T extends object>(target: T): T => {
    if ((target as Record<string, unknown>)[field]) {
      const message = `this trace replaces an earlier ${kind} profile of ${quote(element.get("element") ?? "")}`;
      element.overlook("ignored-trace", message, "keep one");
    }
    return { ...target, [field]: profile };
  };
  if (kind === "HOST_AVAIL" || kind === "SPEED") {
    const host = draft.findNode(element, "element", ["host"], `a trace of kind ${kind} applies to a host`);
    if (host === undefined) return;
    // A cluster's host has these as getters, which a spread would lose.
    const { name, at, speeds, pstate, cores, props, disks, speedProfile, stateProfile } = draft.nodes.hosts[host];
    draft.nodes.hosts[host] = withProfile({
      name,
      at,
      speeds,
      pstate,
      cores,
      props,
      disks,
      speedProfile,
      stateProfile,
    });
    return;
  }
  const found = draft.findLink(element, "element");
  if (!found) return;
  const { details } = draft.links;
  const changed = withProfile(details.get(found.link) ?? { props: new Map() });
  details.set(found.link, changed);
  if (found.duplex)
    details.set(found.link + 1, { ...details.get(found.link + 1), props: changed.props, [field]: profile });
}

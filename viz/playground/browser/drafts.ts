// The reader's work as text, and as a link carries it. docs/formats.md describes both.
import * as v from "valibot";
import { RanksimError } from "../../../base/errors.ts";
import { LIMITS } from "../../../base/limits.ts";
import { SMALL_MACHINE } from "../../../studies/lessons/machine.ts";
import { fromBase64, inflate } from "../../viewer/packed.ts";

const VERSION = 2;
/** Firefox opens no longer address. */
const LONGEST_ADDRESS = 2 ** 20;

const DRAFT = v.object({
  version: v.picklist([1, VERSION]),
  lesson: v.string(),
  program: v.string(),
  machine: SMALL_MACHINE,
  /** The reader's XML, while the machine has one of the controls' topologies instead. */
  sparePlatform: v.optional(v.string()),
  profiles: v.optional(v.record(v.string(), v.string()), {}),
});

export type Draft = Omit<v.InferOutput<typeof DRAFT>, "version">;

/** Equal drafts give equal text. */
export function writeDraft({ lesson, program, machine, sparePlatform, profiles }: Draft): string {
  const { ranks, bandwidth, latency, topology, platform, cfg } = machine;
  const ordered = { ranks, bandwidth, latency, topology, platform, cfg };
  return JSON.stringify({ version: VERSION, lesson, program, machine: ordered, sparePlatform, profiles });
}

export function readDraft(json: string | undefined): Draft | undefined {
  const read = v.safeParse(v.pipe(v.string(), v.parseJson(), DRAFT), json);
  return read.success ? read.output : undefined;
}

export async function addressOf(draft: Draft): Promise<string> {
  const json = new Blob([writeDraft(draft)]);
  const packed = await new Response(json.stream().pipeThrough(new CompressionStream("gzip"))).arrayBuffer();
  const base64 = btoa(Array.from(new Uint8Array(packed), (byte) => String.fromCharCode(byte)).join(""));
  const hash = `#draft=${base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "")}`;
  const address = location.href.split("#")[0] + hash;
  if (json.size <= LIMITS.linkBytes && address.length <= LONGEST_ADDRESS) return address;
  throw new RanksimError("too-large", "the program, the platform and its profiles are too large for a link", {
    hint: "send them as files",
  });
}

/** The draft that the page's address holds, if any. */
export async function linkedDraft(): Promise<Draft | undefined> {
  const [, text] = /^#draft=(.*)/.exec(location.hash) ?? [];
  if (text === undefined) return undefined;
  const unpack = async () => inflate(fromBase64(text.replaceAll("-", "+").replaceAll("_", "/")), LIMITS.linkBytes);
  const linked = await unpack().then(
    (bytes) => readDraft(new TextDecoder().decode(bytes)),
    () => undefined,
  );
  if (linked) return linked;
  throw new RanksimError("bad-link", "the link is cut short, damaged, or made by a newer playground", {
    hint: "copy the whole of it again",
  });
}

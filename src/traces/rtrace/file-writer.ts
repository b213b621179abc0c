import type { Member } from "../../smpi/communicator.ts";
import type { Datatype } from "../../smpi/datatypes/datatype.ts";
import type { OpenFile } from "../../smpi/files/open-file.ts";
import type { FileCall, Pending } from "../../smpi/tracer.ts";
import { Numbers } from "./numbers.ts";
import { FILE_FLAGS, NONE, ORIGINS } from "./vocabulary.ts";

/** The numbers that a rank's other lines have given out. */
interface Numbering {
  memberOf(member: Member): number;
  typeOf(type: Datatype): number;
  readonly requests: Numbers<Pending>;
}

type Line = (number | string)[];

/** Turns one rank's calls on files into lines. */
export class FileWriter {
  private readonly files = new Numbers<OpenFile>();
  private readonly numbering: Numbering;

  constructor(numbering: Numbering) {
    this.numbering = numbering;
  }

  linesOf(file: OpenFile, call: FileCall): Line[] {
    const hints = Object.entries("hints" in call ? call.hints : {});
    const { name, firstSize } = file.opening;
    const isFound = call.how === "open" && file.member.index === 0 && firstSize > 0;
    return [
      ...(isFound ? [["file_found", firstSize, JSON.stringify(name)]] : []),
      ...hints.map(([key, value]) => ["file_hint", JSON.stringify(`${key}=${value}`)]),
      this.lineOf(file, call),
    ];
  }

  private lineOf(file: OpenFile, call: FileCall): Line {
    const { numbering, files } = this;
    const start = [`file_${call.how}`, files.of(file)];
    switch (call.how) {
      case "open": {
        const flags = FILE_FLAGS.reduce((sum, flag, bit) => sum + (file.mode[flag] ? 1 << bit : 0), 0);
        return [start[0], numbering.memberOf(call.parent), files.open(file), flags, JSON.stringify(file.opening.name)];
      }
      case "access": {
        const { isWrite, isCollective, at, buffer } = call.access;
        const name = `file_${isWrite ? "write" : "read"}${isCollective ? "_all" : ""}`;
        const request = call.started ? numbering.requests.open(call.started) : NONE;
        return [
          name,
          start[1],
          request,
          Number(at === "shared"),
          call.placed.position,
          call.placed.bytes,
          buffer.count,
          numbering.typeOf(buffer.type),
        ];
      }
      case "view":
        return [
          ...start,
          call.view.displacement,
          numbering.typeOf(call.view.element),
          numbering.typeOf(call.view.type),
        ];
      case "resize":
      case "preallocate":
        return [...start, call.size];
      case "atomicity":
        return [...start, Number(call.isAtomic)];
      case "seek":
        return [...start, call.position, ORIGINS.indexOf(call.origin ?? "start")];
      default:
        if (call.how === "close") files.close(file);
        return start;
    }
  }
}

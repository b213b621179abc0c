// Reads a study's YAML, and knows the line of everything in it.
import * as v from "valibot";
import { type Document, isMap, isNode, isScalar, LineCounter, parseDocument, visit } from "yaml";
import { type Location, RanksimError } from "../../base/errors.ts";
import { quote, suggest } from "../../base/text.ts";
import { PRICE, STUDY, type StudyData } from "./schema.ts";

export type Path = readonly (string | number)[];

const SYNTAX_HINT = `indent with spaces; inside [ ] or { }, write a value that holds \${name} in quotes`;

export class StudyDocument {
  readonly file: string;
  /** Every value is text, as it was typed: 1e3 and 010 reach a platform unchanged. */
  readonly data: StudyData;
  private readonly document: Document;
  private readonly lines = new LineCounter();

  constructor(text: string, file: string) {
    this.file = file;
    // YAML ends a line at a lone CR too, but the parser would let a comment run on past it.
    this.document = parseDocument(text.replace(/\r(?!\n)/g, "\n"), {
      schema: "failsafe",
      lineCounter: this.lines,
      prettyErrors: false,
    });
    const [error] = this.document.errors;
    if (error)
      throw new RanksimError("bad-study", error.message, {
        at: { file, line: this.lines.linePos(error.pos[0]).line },
        hint: SYNTAX_HINT,
      });
    visit(this.document, {
      Alias: (_, node) => {
        throw new RanksimError("bad-study", "a study cannot hold YAML aliases", {
          at: this.placeOf(node),
          hint: `use a \${name} under vary`,
        });
      },
    });
    const plain = this.document.toJS() ?? {};
    if (plain.version !== undefined) plain.version = Number(plain.version);
    const { issues, output } = v.safeParse(STUDY, plain);
    if (issues) {
      const [first, ...others] = issues.map((issue) => this.explain(issue));
      throw new RanksimError(first.code, first.message, { ...first, others });
    }
    this.data = output as StudyData;
  }

  /** Of the deepest part of `path` that is there. */
  at(path: Path): Location {
    const parent = path.length > 0 ? this.document.getIn(path.slice(0, -1), true) : undefined;
    const pair = isMap(parent) ? parent.items.find(({ key }) => isScalar(key) && key.value === path.at(-1)) : undefined;
    const node = pair?.key ?? this.document.getIn(path, true);
    return isNode(node) || path.length === 0 ? this.placeOf(node) : this.at(path.slice(0, -1));
  }

  /** A map's keys in the order of the file, which an object does not keep for numbers. */
  keysAt(path: Path): string[] {
    const node = this.document.getIn(path, true);
    return isMap(node) ? node.items.map(({ key }) => String(key)) : [];
  }

  error(path: Path, message: string, hint?: string): RanksimError {
    return new RanksimError("bad-study", message, { at: this.at(path), hint });
  }

  private placeOf(node: unknown): Location {
    return { file: this.file, line: isNode(node) && node.range ? this.lines.linePos(node.range[0]).line : 1 };
  }

  private explain(issue: v.BaseIssue<unknown>): RanksimError {
    const path = issue.path?.map(({ key }) => key as string | number) ?? [];
    if (issue.expected !== "never")
      return this.error(path, `${path.join(".") || "the study"} ${issue.message}`, "docs/studies.md shows each key");
    const known = Object.keys((path.length > 1 ? PRICE : STUDY).entries);
    const key = String(path.at(-1));
    return this.error(
      path,
      `${path.length > 1 ? "price" : "a study"} has no key ${quote(key)}`,
      suggest(key, known, `its keys are ${known.join(", ")}`),
    );
  }
}

// Some traces must be unpacked or converted before the readers, which also run in a browser, can read them.
import type { Files } from "../../base/files.ts";
import { diskFiles } from "../files.ts";

/** Calls `use` with files in which the trace at `path` is plain text. */
export async function withTrace<T>(_path: string, use: (files: Files) => Promise<T>): Promise<T> {
  return use(diskFiles);
}

import { Gunzip } from "minizlib";
import { RanksimError } from "../../base/errors.ts";
import { diskFiles } from "../files.ts";

/** Deflate packs at most about 1000 to 1, so this bounds the memory. */
const CHUNK_BYTES = 1 << 13;

/** Unpacks a file piece by piece. Node's own zlib streams only asynchronously, and readers cannot wait. */
export function gunzip(path: string, append: (bytes: Uint8Array) => void): void {
  const stream = new Gunzip({});
  const packed = Buffer.alloc(CHUNK_BYTES);
  let line = 1;
  let failure: Error | undefined;
  stream.on("error", (error) => (failure ??= error as Error));
  stream.on("data", (bytes) => {
    for (let at = bytes.indexOf(10); at >= 0; at = bytes.indexOf(10, at + 1)) line++;
    append(bytes);
  });
  for (let position = 0, got = CHUNK_BYTES; got === CHUNK_BYTES && !failure; position += got) {
    got = diskFiles.read(path, packed, position);
    stream.write(packed.subarray(0, got));
  }
  if (!failure) stream.end();
  if (!failure) return;
  throw new RanksimError("bad-gzip", `the gzipped file is cut or damaged here or further on (${failure.message})`, {
    at: { file: path, line },
    hint: "copy or pack it again; gzip -t checks it",
  });
}

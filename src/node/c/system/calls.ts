// WASI: the operating system as a compiled program sees it.
import { type Binding, local, timed } from "../../../smpi/wasm/binding.ts";
import { Exit, type Process } from "../../../smpi/wasm/process.ts";

const BAD_DESCRIPTOR = 8;
const IS_PIPE = 70;
const CHARACTER_DEVICE = 2;

/** The two calls by which libc gets a list of strings. */
function listCalls(name: string, texts: readonly string[]): Binding[] {
  const encoded = texts.map((text) => Buffer.from(`${text}\0`));
  const size = encoded.reduce((sum, { length }) => sum + length, 0);
  return [
    local(`${name}_sizes_get(size_t *count, size_t *size)`, (p, count, bytes) => {
      p.memory.setInt(count, encoded.length);
      p.memory.setInt(bytes, size);
    }),
    local(`${name}_get(char **pointers, char *room)`, (p, pointers, room) => {
      let address = room;
      for (const [i, bytes] of encoded.entries()) {
        p.memory.setInt(pointers + 4 * i, address);
        p.memory.range(address, bytes.length).set(bytes);
        address += bytes.length;
      }
    }),
  ];
}

function gathered(p: Process, vectors: number, count: number): Buffer {
  const pairs = p.memory.ints(vectors, 2 * count);
  return Buffer.concat(Array.from({ length: count }, (_, i) => p.memory.range(pairs[2 * i], pairs[2 * i + 1])));
}

/** `isRerun` marks the runs that a what-if adds, which must leave nothing behind. */
export function systemCalls(argv: readonly string[], _isRerun: boolean): Binding[] {
  return [
    ...listCalls("args", argv),
    ...listCalls(
      "environ",
      Object.entries(process.env).map(([name, value]) => `${name}=${value}`),
    ),
    timed("fd_write(int fd, const iovec *vectors, size_t count, size_t *written)", (p, fd, vectors, count, out) => {
      if (fd !== 1 && fd !== 2) return BAD_DESCRIPTOR;
      const bytes = gathered(p, vectors, count);
      (fd === 1 ? process.stdout : process.stderr).write(bytes);
      return p.memory.setInt(out, bytes.length);
    }),
    local("fd_fdstat_get(int fd, fdstat *stat)", (p, _fd, out) =>
      p.memory.range(out, 24).fill(0).set([CHARACTER_DEVICE]),
    ),
    local("fd_seek(int fd, int64_t offset, int whence, uint64_t *position)", () => IS_PIPE),
    local("fd_close(int fd)", () => 0),
    local("void proc_exit(int status)", (_, status) => {
      throw new Exit(status);
    }),
  ];
}

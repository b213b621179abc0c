import { MPI } from "../abi/constants.ts";
import { check } from "../abi/errors.ts";
import { anyTime, type Binding, local } from "../binding.ts";

const KEYED = "MPI_Info info, const char *key?";

const bytesOf = (text: string) => new TextEncoder().encode(text).length;

function valid(key: string | undefined): string {
  check(key !== undefined, "ERR_INFO_KEY", "the key is NULL");
  check(key !== "" && bytesOf(key) <= MPI.MAX_INFO_KEY, "ERR_INFO_KEY", "the key is empty or too long");
  return key;
}

export const INFO_CALLS: readonly Binding[] = [
  local("MPI_Info_create(MPI_Info *info)", (_, info) => info.add(new Map())),
  local("MPI_Info_dup(MPI_Info info, MPI_Info *newinfo)", (_, info, newinfo) => newinfo.add(new Map(info))),
  local("MPI_Info_free(MPI_Info *info)", (_, info) => {
    info.own();
    info.remove();
  }),
  local(`MPI_Info_set(${KEYED}, const char *value?)`, ({ dialect }, info, given, value) => {
    const [key, { MAX_INFO_KEY, MAX_INFO_VAL }] = [valid(given), dialect.constants];
    check(bytesOf(key) <= MAX_INFO_KEY, "ERR_INFO_KEY", "the key is too long");
    check(value !== undefined && bytesOf(value) <= MAX_INFO_VAL, "ERR_INFO_VALUE", "the value is NULL or too long");
    info.set(key, value);
  }),
  local(`MPI_Info_delete(${KEYED})`, (_, info, key) =>
    check(info.delete(valid(key)), "ERR_INFO_NOKEY", "the info object has no such key"),
  ),
  local(`MPI_Info_get(${KEYED}, int length, char *value, int *flag)`, (_, info, key, length, out, flag) => {
    check(length >= 0, "ERR_ARG", `the length is ${length}`);
    const value = info.get(valid(key));
    flag.set(value !== undefined);
    if (value !== undefined) out.set(value, length + 1);
  }),
  local(`MPI_Info_get_string(${KEYED}, int *length, char *value, int *flag)`, (p, info, key, length, out, flag) => {
    const [value, room] = [info.get(valid(key)), length.get()];
    // The length counts the closing 0 only in C.
    const ending = p.dialect.abi.isFortran ? 0 : 1;
    flag.set(value !== undefined);
    if (value === undefined) return;
    if (room > 0) out.set(value, room + 1 - ending);
    length.set(bytesOf(value) + ending);
  }),
  local(`MPI_Info_get_valuelen(${KEYED}, int *length, int *flag)`, (_, info, key, length, flag) => {
    const value = info.get(valid(key));
    flag.set(value !== undefined);
    if (value !== undefined) length.set(bytesOf(value));
  }),
  local("MPI_Info_get_nkeys(MPI_Info info, int *count)", (_, info, count) => count.set(info.size)),
  local("MPI_Info_get_nthkey(MPI_Info info, int n, char *key)", ({ dialect }, info, n, out) => {
    const key = [...info.keys()][n];
    check(key !== undefined, "ERR_ARG", `the info object has no key number ${n}`);
    out.set(key, dialect.constants.MAX_INFO_KEY + 1);
  }),
].map(anyTime);

// The calls on cached attributes and names, which communicators, datatypes and windows have alike.
import type { Routine } from "../../calls/job.ts";
import { MPI } from "../abi/constants.ts";
import { check, MpiError } from "../abi/errors.ts";
import { alias, type Binding, local } from "../binding.ts";
import { Signature } from "../callbacks.ts";
import type { Dialect } from "../dialects/dialect.ts";
import type { Attribute, Attributed, Keyval } from "../objects/attributes.ts";
import type { Process } from "../objects/process.ts";

const callbacksOn = (type: string) => ({
  copy: new Signature(`${type} old, int keyval, MPI_Aint state, MPI_Aint value, MPI_Aint *copy, int *flag`),
  remove: new Signature(`${type} object, int keyval, MPI_Aint value, MPI_Aint state`),
});

const CALLBACKS: Readonly<Record<string, ReturnType<typeof callbacksOn>>> = {
  Comm: callbacksOn("MPI_Comm"),
  Type: callbacksOn("MPI_Datatype"),
  Win: callbacksOn("MPI_Win"),
};

function requireSuccess(code: number, callback: string): void {
  if (code !== MPI.SUCCESS) throw new MpiError(code, `an attribute's ${callback} function failed`);
}

function dropIfUnused(p: Process, { handle, uses, isFreed }: Keyval): void {
  if (isFreed && uses === 0) p.objects.keyvals.remove(handle);
}

/** A larger value has been rounded on its way here. */
function exact(value: number): number {
  check(Number.isSafeInteger(value), "ERR_ARG", "ranksim holds attribute values and their states of up to 53 bits");
  return value;
}

const attributeOf = (value: number, { abi }: Dialect): Attribute => ({
  value: exact(value),
  isInteger: abi.isFortran === true,
});

function valueIn(p: Process, attribute: Attribute, { abi }: Dialect): number {
  if (!attribute.isInteger || abi.isFortran) return attribute.value;
  attribute.cell ??= p.guest.allocate(8);
  p.memory.setLarge(attribute.cell, attribute.value);
  return attribute.cell;
}

function* deleteAttribute(p: Process, object: Attributed, keyval: Keyval): Routine {
  const attribute = object.attributes?.get(keyval);
  if (attribute === undefined) return;
  const { remove } = keyval;
  if (remove.address !== MPI.NULL_DELETE_FN) {
    const args = [object.handle, keyval.handle, valueIn(p, attribute, remove.dialect), keyval.state];
    requireSuccess(yield* CALLBACKS[keyval.kind].remove.call(p, remove, args), "delete");
  }
  if (attribute.cell) p.guest.free(attribute.cell);
  attribute.cell = undefined;
  if (object.attributes?.delete(keyval)) keyval.uses--;
  dropIfUnused(p, keyval);
}

/** The last that was set goes first, as the standard asks of MPI_COMM_SELF. */
export function* deleteAttributes(p: Process, object: Attributed): Routine {
  for (const keyval of [...(object.attributes?.keys() ?? [])].reverse()) yield* deleteAttribute(p, object, keyval);
}

/** The attributes of a duplicate of `object`. */
export function* copyAttributes(p: Process, object: Attributed): Routine<Map<Keyval, Attribute>> {
  const copies = new Map<Keyval, Attribute>();
  for (const [keyval, attribute] of [...(object.attributes ?? [])]) {
    const { address, type, dialect } = keyval.copy;
    if (address === MPI.DUP_FN) copies.set(keyval, { ...attribute, cell: undefined });
    if (address === MPI.DUP_FN || address === MPI.NULL_COPY_FN) continue;
    const value = valueIn(p, attribute, dialect);
    const args = [object.handle, keyval.handle, keyval.state, value, 0, 0];
    requireSuccess(yield* CALLBACKS[keyval.kind].copy.call(p, keyval.copy, args), "copy");
    const [copy, isKept] = args.slice(-2);
    if (!isKept) continue;
    // A cell ends with its attribute, so a copy of its address must not outlive that.
    if (copy === attribute.cell) copies.set(keyval, { ...attribute, cell: undefined });
    else copies.set(keyval, attributeOf(type === "MPI_Copy_function" ? copy | 0 : copy, dialect));
  }
  for (const keyval of copies.keys()) keyval.uses++;
  return copies;
}

interface Kind {
  /** The kind is spelt as in the calls' names, such as "Comm". */
  readonly kind: string;
  readonly cType: string;
  find(p: Process, handle: number): Attributed;
  /** The value of a predefined keyval, or undefined for any other. */
  predefined?(p: Process, handle: number, keyval: number): number | undefined;
  /** The names of MPI-1, in the order of the calls below. */
  readonly older?: readonly string[];
}

export function attributeCalls({ kind, cType, find, predefined, older = [] }: Kind): Binding[] {
  const keyvalOf = (p: Process, handle: number) => {
    const keyval = p.objects.keyvals.get(handle);
    check(keyval.kind === kind, "ERR_KEYVAL", `the keyval was made by MPI_${keyval.kind}_create_keyval`);
    return keyval;
  };
  const callbacks = `MPI_${kind}_copy_attr_function *copy_fn, MPI_${kind}_delete_attr_function *delete_fn` as const;
  const calls = [
    local(`MPI_${kind}_create_keyval(${callbacks}, int *keyval, void *state)`, (p, copy, remove, keyval, state) =>
      keyval.set(p.objects.keyvals.create({ kind, copy, remove, state: exact(state), uses: 0, isFreed: false }).handle),
    ),
    local(`MPI_${kind}_free_keyval(int *keyval)`, (p, key) => {
      const keyval = keyvalOf(p, key.get());
      keyval.isFreed = true;
      dropIfUnused(p, keyval);
      key.set(MPI.KEYVAL_INVALID);
    }),
    local(`MPI_${kind}_set_attr(${cType} object?, int keyval, void *value)`, function* (p, handle, key, value) {
      const [object, keyval] = [find(p, handle), keyvalOf(p, key)];
      const attribute = attributeOf(value, p.dialect);
      yield* deleteAttribute(p, object, keyval);
      object.attributes ??= new Map();
      object.attributes.set(keyval, attribute);
      keyval.uses++;
      // A freed keyval was dropped just now, if the value that this one replaces was its last.
      p.objects.keyvals.put(key, keyval);
    }),
    local(
      `MPI_${kind}_get_attr(${cType} object?, int keyval, void **value, int *flag)`,
      (p, handle, key, out, flag) => {
        const { attributes } = find(p, handle);
        const own = () => {
          const keyval = keyvalOf(p, key);
          const attribute = attributes?.get(keyval);
          return attribute && valueIn(p, attribute, p.dialect);
        };
        const value = predefined?.(p, handle, key) ?? own();
        flag.set(value !== undefined);
        if (value !== undefined) out.set(value);
      },
    ),
    local(`MPI_${kind}_delete_attr(${cType} object?, int keyval)`, (p, handle, key) =>
      deleteAttribute(p, find(p, handle), keyvalOf(p, key)),
    ),
    local(`MPI_${kind}_set_name(${cType} object?, const char *name)`, (p, handle, name) => {
      find(p, handle).name = name.replace(/ +$/, "");
    }),
    local(`MPI_${kind}_get_name(${cType} object?, char *name, int *length)`, (p, handle, name, length) =>
      length.set(name.set(find(p, handle).name ?? "", p.dialect.constants.MAX_OBJECT_NAME)),
    ),
  ];
  return calls.flatMap((call, i) => alias(call, ...older.slice(i, i + 1)));
}

import { type ErrorClass, FIRST_HANDLE } from "../abi/constants.ts";
import { MpiError } from "../abi/errors.ts";
import type { Codec } from "../dialects/dialect.ts";
import { type Memory, Pointer } from "../guest/memory.ts";

/** Numbers a process's objects of all kinds. No number is used twice, so a stale or a wrong handle is always found out. */
export class Numbering {
  last = FIRST_HANDLE - 1;

  next(): number {
    return ++this.last;
  }
}

const isPredefined = (handle: number): boolean => handle < FIRST_HANDLE;

/** The objects of one kind that a process holds. */
export class Handles<Thing> {
  private things: Map<number, Thing> | undefined = undefined;

  /** `predefined` makes the object of a predefined handle, when that is first used. */
  constructor(
    private readonly numbering: Numbering,
    private readonly noun: string,
    private readonly errorClass: ErrorClass,
    private readonly nullHandle: number,
    private readonly predefined?: (handle: number) => Thing | undefined,
  ) {}

  add(thing: Thing): number {
    const handle = this.numbering.next();
    this.put(handle, thing);
    return handle;
  }

  /** Adds an object that knows its own handle. */
  create(fields: Omit<Thing, "handle">): Thing {
    const thing = { ...fields, handle: this.numbering.next() };
    this.put(thing.handle, thing as Thing);
    return thing as Thing;
  }

  /** Also brings back a handle that was freed, for an object that lives on. */
  put(handle: number, thing: Thing): void {
    this.things ??= new Map();
    this.things.set(handle, thing);
  }

  /** Whether the object of a predefined handle has been made. */
  isInUse(handle: number): boolean {
    return this.things?.has(handle) ?? false;
  }

  find(handle: number): Thing | undefined {
    const known = this.things?.get(handle);
    if (known !== undefined || !isPredefined(handle)) return known;
    const made = this.predefined?.(handle);
    if (made !== undefined) this.put(handle, made);
    return made;
  }

  get(handle: number): Thing {
    const thing = this.find(handle);
    if (thing !== undefined) return thing;
    const problem =
      handle === this.nullHandle
        ? "is the null handle"
        : "has been freed, was never set, or is a handle of another kind";
    throw new MpiError(this.errorClass, `the ${this.noun} ${problem}`);
  }

  /** The object of a handle that the program may free. */
  own(handle: number): Thing {
    const thing = this.get(handle);
    if (isPredefined(handle)) throw new MpiError(this.errorClass, `a predefined ${this.noun} cannot be freed`);
    return thing;
  }

  /** Returns the null handle. */
  remove(handle: number): number {
    this.things?.delete(handle);
    return this.nullHandle;
  }
}

/** The address of a handle, or of an array of them. */
export class HandlePointer<Thing> extends Pointer {
  constructor(
    memory: Memory,
    address: number,
    width: 4 | 8,
    codec: Codec | undefined,
    private readonly handles: Handles<Thing>,
  ) {
    super(memory, address, width, codec);
  }

  object(): Thing {
    return this.handles.get(this.get());
  }

  /** The object, which must be one that the program may free. */
  own(): Thing {
    return this.handles.own(this.get());
  }

  /** Gives the program a new handle to `thing`. */
  add(thing: Thing): void {
    this.set(this.handles.add(thing));
  }

  /** The same for an object that knows its own handle. */
  create(fields: Omit<Thing, "handle">): void {
    this.set((this.handles.create(fields) as { handle: number }).handle);
  }

  /** Frees the handle, and leaves the null handle in its place. */
  remove(index = 0): void {
    this.set(this.handles.remove(this.get(index)), index);
  }
}

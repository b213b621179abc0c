import type { Routine } from "../../calls/job.ts";
import { ERRORS, type ErrorClass, MPI, TOOL_ERRORS } from "../abi/constants.ts";
import { ERROR_TEXTS } from "../abi/error-texts.ts";
import { check, MpiError } from "../abi/errors.ts";
import { alias, anyTime, type Binding, local } from "../binding.ts";
import { Signature } from "../callbacks.ts";
import type { Pointer } from "../guest/memory.ts";
import { type Errhandler, isFatal } from "../objects/objects.ts";
import type { Process } from "../objects/process.ts";

const CLASS_NAMES = Object.keys(ERRORS) as ErrorClass[];

const [COMM, WIN, FILE] = ["Comm", "Win", "File"].map((kind) => new Signature(`MPI_${kind} *object, int *code`));
const HANDLERS = { Comm: COMM, Win: WIN, File: FILE };

/** Runs a handler of the program's own. */
export function* callHandler(p: Process, { callback, kind }: Errhandler, object: number, code: number): Routine {
  if (callback !== undefined && kind) yield* HANDLERS[kind].call(p, callback, [object, code]);
}

/** The calls on the error handlers of one kind of object. `older` are their names in MPI-1. */
export function handlerCalls(
  kind: "Comm" | "Win" | "File",
  find: (p: Process, handle: number) => { errhandler: Errhandler },
  older: readonly string[] = [],
): Binding[] {
  const type: string = `MPI_${kind}`;
  const calls = [
    local(
      `${type}_create_errhandler(${type}_errhandler_function *function, MPI_Errhandler *handler)`,
      (_, callback, handler) => {
        check(callback.address !== 0, "ERR_ARG", "the function is NULL");
        handler.create({ callback, kind, references: 1 });
      },
    ),
    local(`${type}_set_errhandler(${type} object?, MPI_Errhandler handler)`, (p, object, handler) => {
      const holder = find(p, object);
      check(
        (handler.kind ?? kind) === kind,
        "ERR_ARG",
        `the handler was made by MPI_${handler.kind}_create_errhandler`,
      );
      holder.errhandler = handler;
      if (kind !== "File" && !isFatal(handler)) p.objects.returnsErrors = true;
    }),
    local(`${type}_get_errhandler(${type} object?, MPI_Errhandler *handler)`, (p, object, handler) => {
      const { errhandler } = find(p, object);
      handler.set(errhandler.handle);
      if (errhandler.references === undefined) return;
      errhandler.references++;
      p.objects.errhandlers.put(errhandler.handle, errhandler);
    }),
    local(`${type}_call_errhandler(${type} object?, int code)`, function* (p, object, code) {
      const { errhandler } = find(p, object);
      if (errhandler.callback !== undefined) yield* callHandler(p, errhandler, object, code);
      else if (errhandler.handle !== MPI.ERRORS_RETURN)
        throw new MpiError(code, `the program raised "${describe(p, code).text}"`);
    }),
  ];
  return calls.flatMap((call, i) => alias(call, ...older.slice(i, i + 1)));
}

function describe(p: Process, code: number): { errorClass: number; text: string } {
  const [toolError] = Object.entries(TOOL_ERRORS).find(([, value]) => value === code) ?? [];
  if (toolError) return { errorClass: code, text: `A call of the tools interface failed (MPI_${toolError})` };
  const found = CLASS_NAMES[code]
    ? { errorClass: code, text: `${ERROR_TEXTS[CLASS_NAMES[code]]} (MPI_${CLASS_NAMES[code]})` }
    : p.objects.addedErrors[code - MPI.ERR_LASTCODE - 1];
  check(found, "ERR_ARG", `${code} is not an error code`);
  return found;
}

function addError(p: Process, out: Pointer, errorClass?: number): void {
  const code = MPI.ERR_LASTCODE + p.objects.addedErrors.length + 1;
  out.set(code);
  p.objects.addedErrors.push({ errorClass: errorClass ?? code, text: "" });
}

export const ERROR_CALLS: readonly Binding[] = [
  ...handlerCalls("Comm", (p, handle) => p.objects.comms.get(handle), [
    "MPI_Errhandler_create",
    "MPI_Errhandler_set",
    "MPI_Errhandler_get",
  ]),
  local("MPI_Errhandler_free(MPI_Errhandler *handler)", (p, held) => {
    const handler = held.object();
    if (handler.references !== undefined && --handler.references === 0) p.objects.errhandlers.remove(handler.handle);
    held.set(MPI.ERRHANDLER_NULL);
  }),
  anyTime(local("MPI_Error_class(int code, int *errorclass)", (p, code, out) => out.set(describe(p, code).errorClass))),
  anyTime(
    local("MPI_Error_string(int code, char *string, int *length)", (p, code, out, length) =>
      length.set(out.set(describe(p, code).text, p.dialect.constants.MAX_ERROR_STRING)),
    ),
  ),
  local("MPI_Add_error_class(int *errorclass)", (p, out) => addError(p, out)),
  local("MPI_Add_error_code(int errorclass, int *code)", (p, errorClass, out) => {
    check(describe(p, errorClass).errorClass === errorClass, "ERR_ARG", `${errorClass} is not an error class`);
    addError(p, out, errorClass);
  }),
  local("MPI_Add_error_string(int code, const char *string)", (p, code, text) => {
    check(code > MPI.ERR_LASTCODE, "ERR_ARG", "the text of a predefined error cannot be changed");
    describe(p, code).text = text;
  }),
];

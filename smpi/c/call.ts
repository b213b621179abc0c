// Makes a guest's call: it checks that the call is allowed, runs the binding, and hands any error to its handler.
import { Mistake, type Routine } from "../calls/job.ts";
import { MPI } from "./abi/constants.ts";
import { errorCodeOf } from "./abi/errors.ts";
import type { Binding, Outcome, Returned } from "./binding.ts";
import { callHandler } from "./chapters/error-handling.ts";
import type { Marshaller } from "./marshalling.ts";
import { FILE_DEFAULT, isFatal } from "./objects/objects.ts";
import type { Process } from "./objects/process.ts";

/** The parameters whose object decides what becomes of an error. */
const HAS_HANDLER = /^MPI_(Comm|Win|File) \w+\??$/;
const IS_ON_FILES = /^MPI_(File_|Register_datarep)/;

function culpritOf(p: Process, { name, parameters }: Binding, args: readonly number[]): number {
  if (IS_ON_FILES.test(name)) {
    const file = parameters[0].startsWith("MPI_File ") ? (p.objects.blamed ?? args[0]) : MPI.FILE_NULL;
    return p.objects.files.find(file) ? file : MPI.FILE_NULL;
  }
  const place = parameters.findIndex((parameter) => HAS_HANDLER.test(parameter));
  return place < 0 ? (p.objects.blamed ?? MPI.COMM_WORLD) : args[place];
}

/** Does what the error handler says, and returns the code if the program is to get it. */
function* handle(p: Process, binding: Binding, args: readonly number[], thrown: unknown): Routine<number> {
  const code = binding.name.startsWith("MPI_") ? errorCodeOf(thrown) : undefined;
  const [object, handler] = p.objects.handlerOf(culpritOf(p, binding, args));
  if (code === undefined || isFatal(handler)) {
    throw thrown instanceof Mistake ? thrown.placed({ name: p.rank.name, call: binding.name }, p.guest.here()) : thrown;
  }
  // Few programs look at what calls on files return, and many delete a file without knowing that it is there.
  if (handler === FILE_DEFAULT && thrown instanceof Mistake && binding.name !== "MPI_File_delete") {
    p.program.warnOnce({
      code: "file-error",
      message: `${binding.name} returned an error to ${p.rank.name}: ${thrown.message}`,
      at: p.guest.here(),
      hint: "errors on files do not end a run, so its time may lack I/O; if they are expected, set MPI_ERRORS_RETURN on MPI_FILE_NULL",
    });
  }
  if (handler.callback !== undefined) yield* callHandler(p, handler, object, code);
  return code;
}

function* guarded(p: Process, binding: Binding, args: readonly number[], task: Routine<Returned>): Routine<Returned> {
  try {
    return yield* task;
  } catch (thrown) {
    return yield* handle(p, binding, args, thrown);
  }
}

function requirePhase({ phase }: Process): void {
  throw new Mistake("mpi-error", phase === "new" ? "MPI_Init has not been called" : "MPI_Finalize has been called");
}

/**
 * Starts a call, with the program's own numbers. Returns the result in the standard ABI, or a routine that gives it if
 * the call has steps. The process must have been charged, and the rank be ready.
 */
export function beginCall(p: Process, binding: Binding, marshaller: Marshaller, args: number[]): Outcome {
  p.objects.blamed = undefined;
  p.dialect = marshaller.dialect;
  marshaller.decode(args);
  try {
    if (p.phase !== "initialized" && !binding.isAlwaysAllowed) requirePhase(p);
    if (binding.isTimed && p.guest.mayWait) p.rank.begin(binding.name, p.guest.site());
    else if (binding.isTimed && !binding.isAlwaysAllowed)
      throw new Mistake("mpi-error", "an operator may not communicate");
    const outcome = binding.body(p, args, marshaller);
    return typeof outcome === "object" ? guarded(p, binding, args, outcome) : outcome;
  } catch (thrown) {
    return handle(p, binding, args, thrown);
  }
}

// MPI 4.0 gives each call that takes a count a twin, named with _c, whose counts have 64 bits.
import { type Prototype, parseParameter } from "./prototype.ts";

/** These have no twin, or one with other parameters. */
const WITHOUT_TWIN =
  /_x$|^MPI_Type_(match_size|\w+_(name|attr)|get_(envelope|contents)|create_f90\w+|hvector|hindexed|struct|extent|[lu]b)$|_get_view$|^MPI_(Fetch|Compare)/;
/** These have one although they take no datatype. */
const WITH_TWIN = /^MPI_(Buffer_..tach|Win_(create|allocate|allocate_shared|shared_query)|Op_create|Register_datarep)$/;
const COUNTS = /count|^(lengths?|stride|displacements|size|position|g?sizes|subsizes|starts|lb|extent)$/;

function widened(call: string, text: string): string {
  const { type, name } = parseParameter(text);
  if (/^MPI_(User|Datarep_conversion)_function$/.test(type)) return text.replace(type, `${type}_c`);
  if (/^([sr]displs|disp_unit)$/.test(name)) return text.replace(type, "MPI_Aint");
  const isOtherSize = name === "size" && /darray|^MPI_Win_/.test(call);
  return COUNTS.test(name) && /^(int|MPI_Aint)$/.test(type) && !isOtherSize ? text.replace(type, "MPI_Count") : text;
}

/** The call and its twin, if it has one. */
export function withLargeCounts<Call extends Prototype>(call: Call): Call[] {
  const { name, parameters } = call;
  const takesType = parameters.some((text) => text.includes("MPI_Datatype"));
  if (name.endsWith("_c") || WITHOUT_TWIN.test(name) || !(takesType || WITH_TWIN.test(name))) return [call];
  const large = parameters.map((text) => widened(name, text));
  return String(large) === String(parameters) ? [call] : [call, { ...call, symbol: `${name}_c`, parameters: large }];
}

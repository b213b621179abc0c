import { ActionTable } from "../text/action-table.ts";
import { type Action, widthOf } from "./action.ts";
import { ACTIONS } from "./actions.ts";
import { collectiveActions } from "./collectives.ts";
import type { Fields } from "./fields.ts";

/** An action, with how many fields it takes at this number of ranks. */
export interface Form extends Action {
  readonly name: string;
  readonly fewest: number;
  readonly most: number;
}

/** The actions of the trace whose lines `f` holds. */
export function formsOf(f: Fields): ActionTable<Form> {
  const forms = Object.entries({ ...ACTIONS, ...collectiveActions(f) }).map(([name, { fields, restore, replay }]) => {
    const words = fields.split(" ");
    const required = words.filter((word) => word !== "…" && !word.startsWith("["));
    const most = fields === "…" ? 2 ** 30 : widthOf(words, f.ranks);
    return { name, fields, restore, replay, fewest: widthOf(required, f.ranks), most };
  });
  return new ActionTable(forms);
}

export { RanksimError } from "./base/errors.ts";

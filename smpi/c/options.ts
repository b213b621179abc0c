import { nonNegative, type Option, oneOf, time } from "../../base/options.ts";

export const compiledOptions = {
  computation: {
    key: "c/computation",
    type: oneOf(["count", "time"]),
    default: "count",
    help: "How the computation of a program that ranksim has built is measured: by counting its instructions, or by its CPU time here",
  },
  flopsPerInstruction: {
    key: "c/flops-per-instruction",
    type: nonNegative,
    default: "1",
    help: "The flops that one counted instruction stands for",
  },
  clockCost: {
    key: "smpi/wtime",
    type: time,
    default: "10ns",
    help: "What a native program pays for reading the clock, so that a loop around that ends",
  },
} satisfies Record<string, Option<unknown>>;

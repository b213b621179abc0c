import { ACTIVITIES } from "../../smpi/common/activity.ts";
import { blankMessages } from "../../traces/timeline.ts";

/** A timeline from each rank's `[end, activity, call]` states, and `{ from, to, departed, arrived }` messages. */
export function timelineOf(ranks, messages = [], hostOf = (rank) => `node-${rank}`) {
  const callNames = [...new Set(ranks.flatMap((states) => states.map(([, , call = "call"]) => call)))];
  const column = (Type, read) => Type.from(messages, read);
  return {
    duration: ranks.reduce((latest, states) => Math.max(latest, states.at(-1)?.[0] ?? 0), 0),
    ranks: ranks.map((states, rank) => ({
      label: `${rank}`,
      host: hostOf(rank),
      start: 0,
      regions: new Uint16Array(states.length),
      ends: Float64Array.from(states, ([end]) => end),
      activities: Uint8Array.from(states, ([, activity]) => ACTIVITIES.indexOf(activity)),
      calls: Uint16Array.from(states, ([, , call = "call"]) => callNames.indexOf(call)),
      callStarts: new Uint8Array(states.length).fill(1),
      causes: new Int32Array(states.length).fill(-1),
    })),
    messages: {
      ...blankMessages(messages.length),
      sources: column(Int32Array, ({ from }) => from),
      destinations: column(Int32Array, ({ to }) => to),
      tags: new Int32Array(messages.length),
      bytes: new Float64Array(messages.length),
      collectives: column(Int32Array, ({ collective }) => (collective ? 0 : -1)),
      sendPosted: column(Float64Array, ({ departed }) => departed),
      receivePosted: column(Float64Array, ({ departed }) => departed),
      departed: column(Float64Array, ({ departed }) => departed),
      arrived: column(Float64Array, ({ arrived }) => arrived),
    },
    callNames,
    conditions: [],
    regionNames: [""],
    collectives: [{ name: "allreduce", algorithm: "rdb" }],
  };
}

/** `size` ranks that each spend `periods` seconds, computing but for the last `waiting` of every second. */
export function periodic(size, periods, waiting) {
  const states = Array.from({ length: periods }, (_, period) => [
    [period + 1 - waiting, "computing"],
    [period + 1, "waiting"],
  ]);
  const timeline = timelineOf([states.flat()]);
  return {
    ...timeline,
    ranks: Array.from({ length: size }, (_, rank) => ({ ...timeline.ranks[0], label: `${rank}` })),
  };
}

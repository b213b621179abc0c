import { formatCount, percent } from "../../../base/text.ts";
import { formatSize, formatTime } from "../../../base/units.ts";
import type { DiskUse } from "../../../models/storage.ts";
import type { Child } from "../dom.ts";
import { type Viewer, watch } from "../interaction.ts";
import type { ShownRun } from "../shown-run.ts";
import { type Column, useMap } from "./use-map.ts";
import { card, describeRange, heatScale, note } from "./widgets.ts";

/** The load of each storage server over time. */
export function storageCard(viewer: Viewer, shown: ShownRun): Child {
  const { storage, duration } = shown.timeline;
  if (!storage?.disks.length || duration === 0) return undefined;
  const { disks, busy } = storage;
  const column = (heading: string, figure: Exclude<keyof DiskUse, "name">, format: Column["format"]): Column => ({
    heading,
    amountOf: (row) => disks[row][figure],
    format,
  });
  const map = useMap(viewer, duration, {
    noun: "disk",
    names: disks.map(({ name }) => name),
    busy,
    formatUse: percent,
    figures: [
      column("requests", "requests", formatCount),
      column("written", "bytesWritten", formatSize),
      column("read", "bytesRead", formatSize),
      column("locks", "lockTime", formatTime),
    ],
    ranking: [],
    selectionOf: (disk) => ({ shown, kind: "disk", disk }),
    selectedRows: ({ selection }) => (selection?.kind === "disk" && selection.shown === shown ? [selection.disk] : []),
  });
  const about = note();
  watch(viewer, ["range"], (sight) => {
    const ofRange = sight.range ? " The range changes only “used”." : "";
    about.textContent = `The use of each disk, ${describeRange(sight)}. “Locks” is the time lost to writers that share a stripe.${ofRange}`;
  });
  return card("storage", "Storage over time", about, map, heatScale("idle", "busy"));
}

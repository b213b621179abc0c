"""Writes the archive that standard input describes into a folder, with OTF2's own writer. See archives.js."""
import json
import sys

import _otf2 as otf2

spec = json.load(sys.stdin)
ranks = spec["ranks"]
archive = otf2.Archive_Open(
    sys.argv[1], "traces", otf2.FILEMODE_WRITE, 1 << 20, 1 << 22, otf2.SUBSTRATE_POSIX, otf2.COMPRESSION_NONE
)
flushing = otf2.FlushCallbacks(pre_flush=lambda *_: otf2.FLUSH, post_flush=None)
otf2.Archive_SetFlushCallbacks(archive, flushing, None)
otf2.Archive_SetSerialCollectiveCallbacks(archive)

regions = {}
otf2.Archive_OpenEvtFiles(archive)
for location, events in enumerate(spec["locations"]):
    writer = otf2.Archive_GetEvtWriter(archive, location)
    for kind, time, *fields in events:
        if kind in ("Enter", "Leave"):
            fields = [regions.setdefault(fields[0], len(regions))]
        fields = [getattr(otf2, field) if isinstance(field, str) else field for field in fields]
        if kind == "BufferFlush":
            fields = [fields[0] + spec["offset"]]
        getattr(otf2, "EvtWriter_" + kind)(writer, None, spec["offset"] + time, *fields)
    otf2.Archive_CloseEvtWriter(archive, writer)
otf2.Archive_CloseEvtFiles(archive)
otf2.Archive_OpenDefFiles(archive)
for location in range(len(spec["locations"])):
    otf2.Archive_CloseDefWriter(archive, otf2.Archive_GetDefWriter(archive, location))
otf2.Archive_CloseDefFiles(archive)

definitions = otf2.Archive_GetGlobalDefWriter(archive)
strings = []
groups = []


def define(kind, *fields):
    getattr(otf2, "GlobalDefWriter_Write" + kind)(definitions, *fields)


def string(text):
    define("String", len(strings), text)
    strings.append(text)
    return len(strings) - 1


def group(kind, members):
    define("Group", len(groups), string(""), kind, otf2.PARADIGM_MPI, otf2.GROUP_FLAG_NONE, members)
    groups.append(members)
    return len(groups) - 1


define("ClockProperties", 10**6, spec["offset"], 0, otf2.UNDEFINED_TIMESTAMP)
for rank in range(ranks):
    define("SystemTreeNode", rank, string(f"n{rank}"), string("node"), otf2.UNDEFINED_SYSTEM_TREE_NODE)
    define("LocationGroup", rank, string("rank"), otf2.LOCATION_GROUP_TYPE_PROCESS, rank, otf2.UNDEFINED_LOCATION_GROUP)
for location, events in enumerate(spec["locations"]):
    define("Location", location, string("thread"), otf2.LOCATION_TYPE_CPU_THREAD, len(events), location % ranks)
for name, number in regions.items():
    paradigm = otf2.PARADIGM_MPI if name.startswith("MPI_") else otf2.PARADIGM_USER
    text = string(name)
    define("Region", number, text, text, text, otf2.REGION_ROLE_FUNCTION, paradigm, otf2.REGION_FLAG_NONE, text, 0, 0)
group(otf2.GROUP_TYPE_COMM_LOCATIONS, list(range(ranks)))
for number, sides in enumerate(spec["comms"]):
    made = [group(otf2.GROUP_TYPE_COMM_GROUP, side) for side in sides] or [group(otf2.GROUP_TYPE_COMM_SELF, [])]
    define("InterComm" if len(made) == 2 else "Comm", number, string(""), *made, otf2.UNDEFINED_COMM, otf2.COMM_FLAG_NONE)
otf2.Archive_Close(archive)

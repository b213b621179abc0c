import { machineMemory } from "../node/machine-memory.ts";

/** From so many ranks on, a job may outgrow the 2 or 4 GiB of heap that Node.js allows, and a second start is no delay. */
const MANY_RANKS = 50_000;
/** The heap may take this share of the machine's memory. The job's columns lie outside it. */
const HEAP_SHARE = 0.75;
const HEAP_FLAG = "--max-old-space-size";
/** The process that is started anew knows itself by this. */
const MARK = "--title=ranksim";

/**
 * The heap's limit is fixed when a process starts, so a large job runs in a second one with a higher limit, unless the
 * user has set one. Resolves to whether it did. That process has then done all of the command.
 */
export async function relaunchedFor(ranks = 0): Promise<boolean> {
  if (ranks < MANY_RANKS) return false;
  if (process.execArgv.includes(MARK)) {
    // It must not outlive a first process that is killed.
    process.once("disconnect", () => process.kill(process.pid)).channel?.unref();
    return false;
  }
  const memory = machineMemory();
  const flags = [...process.execArgv, process.env.NODE_OPTIONS].join().replaceAll("_", "-");
  const { heap_size_limit: limit } = process.getBuiltinModule("node:v8").getHeapStatistics();
  if (flags.includes(HEAP_FLAG) || limit >= HEAP_SHARE * memory) return false;

  const execArgv = [...process.execArgv, MARK, `${HEAP_FLAG}=${Math.floor((HEAP_SHARE * memory) / 2 ** 20)}`];
  const child = process
    .getBuiltinModule("node:child_process")
    .fork(process.argv[1], process.argv.slice(2), { execArgv });
  // A terminal sends Ctrl-C to both processes.
  const interrupt = () => process.stderr.isTTY || child.kill("SIGINT");
  process.on("SIGINT", interrupt);
  const [status, signal] = await process.getBuiltinModule("node:events").once(child, "exit");
  process.off("SIGINT", interrupt);
  if (signal) process.kill(process.pid, signal);
  process.exitCode = status;
  return true;
}

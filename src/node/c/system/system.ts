// The operating system as a compiled program sees it, over a run and the what-ifs that follow it.
import { realpathSync } from "node:fs";
import type { HostSystem } from "../../../smpi/wasm/workload.ts";
import { fileCalls } from "./file-calls.ts";
import { Copy, realFolder } from "./folders.ts";
import { MpiFiles } from "./mpi-files.ts";
import { processCalls } from "./process-calls.ts";
import { SystemState } from "./state.ts";
import { Input, Output } from "./terminal.ts";

export class System {
  private readonly argv: readonly string[];
  private readonly root = realpathSync.native(".");
  private readonly input: Input;
  /** The files that the first run changed, as they were before it. */
  private readonly originals: Copy | undefined;
  private os: SystemState | undefined = undefined;
  private files: MpiFiles | undefined = undefined;
  private copy: Copy | undefined = undefined;

  constructor(argv: readonly string[], hasReruns: boolean) {
    this.argv = argv;
    this.input = new Input(hasReruns);
    this.originals = hasReruns ? new Copy(this.root) : undefined;
  }

  /** The system of a new run. Each after the first finds the input and the files as that did, and leaves nothing. */
  boot(): HostSystem {
    const { root, originals } = this;
    this.endRun();
    this.copy = this.os && new Copy(root, originals);
    this.os = new SystemState({
      root,
      folder: this.copy ?? realFolder(root, originals),
      readInput: this.input.reader(),
      output: this.copy ? undefined : new Output(),
    });
    this.files = new MpiFiles(this.os);
    return {
      calls: [...processCalls(this.os, this.argv), ...fileCalls(this.os)],
      files: this.files,
    };
  }

  close(): void {
    this.endRun();
    this.originals?.remove();
  }

  private endRun(): void {
    this.os?.shutDown();
    this.files?.endRun();
    this.copy?.remove();
  }
}

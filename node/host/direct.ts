import { noteInput } from "../inputs.ts";
import { ScratchFolder } from "../scratch.ts";
import type { HostAccess, HostAccesses } from "./access.ts";
import { Copy } from "./copy.ts";

/** The first run uses the real files. Each later one, a what-if, finds them as the first did, and leaves nothing. */
export class DirectAccesses implements HostAccesses {
  private readonly scratches = { originals: new ScratchFolder(), rerun: new ScratchFolder() };
  /** The files that the first run changed, as they were before it. */
  private readonly originals: Copy | undefined;
  private hasRun = false;

  constructor(hasReruns: boolean) {
    this.originals = hasReruns ? new Copy(this.scratches.originals) : undefined;
  }

  next(isOnlyRun = false): HostAccess {
    const { originals, scratches } = this;
    if (this.hasRun) {
      scratches.rerun.remove();
      return new Copy(scratches.rerun, { earlier: originals });
    }
    this.hasRun = true;
    return {
      locate(path, use, follows) {
        if (use === "read" || use === "write" || use === "move") noteInput(path);
        if (!isOnlyRun && (use === "write" || use === "move")) originals?.locate(path, use, follows);
        return undefined;
      },
    };
  }

  close(): void {
    for (const scratch of Object.values(this.scratches)) scratch.remove();
  }
}

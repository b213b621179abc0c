const SLAB_BYTES = 1 << 16;
const LARGEST_PIECE = SLAB_BYTES / 4;
const ALIGNMENT = 16;
export const SHEET_BYTES = 1 << 13;

/** Room for commands. A rank has one only while some are kept back, since there may be ten thousand ranks. */
export interface Sheet {
  readonly bytes: Uint8Array;
  readonly view: DataView;
}

/** Hands out zeroed room. Small pieces are cut from slabs, since an ArrayBuffer for each costs more than its message. */
export class Slabs {
  private slab = new ArrayBuffer(0);
  private used = 0;
  private readonly sheets: Sheet[] = [];

  take(bytes: number): Uint8Array {
    if (bytes > LARGEST_PIECE) return new Uint8Array(bytes);
    if (this.used + bytes > this.slab.byteLength) [this.slab, this.used] = [new ArrayBuffer(SLAB_BYTES), 0];
    const piece = new Uint8Array(this.slab, this.used, bytes);
    this.used += ALIGNMENT * Math.ceil(bytes / ALIGNMENT);
    return piece;
  }

  borrowSheet(): Sheet {
    const spare = this.sheets.pop();
    if (spare) return spare;
    const bytes = new Uint8Array(SHEET_BYTES);
    return { bytes, view: new DataView(bytes.buffer) };
  }

  giveBack(sheet: Sheet): void {
    this.sheets.push(sheet);
  }
}

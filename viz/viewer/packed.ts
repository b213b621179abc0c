// Undoes the base64 and the gzip of what a page or a link holds.

export function fromBase64(text: string): Uint8Array<ArrayBuffer> {
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  return bytes;
}

/** Gunzips, and gives up past `mostBytes`. */
export async function inflate(packed: BlobPart, mostBytes = Infinity): Promise<Uint8Array> {
  // A Response would gather the chunks, but Firefox then logs an error for damaged data, even one that is caught.
  const reader = new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip")).getReader();
  const chunks: Uint8Array[] = [];
  let size = 0;
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    size += read.value.length;
    if (size > mostBytes) {
      await reader.cancel();
      throw new Error(`it unpacks to more than ${mostBytes} bytes`);
    }
    chunks.push(read.value);
  }
  const bytes = new Uint8Array(size);
  let filled = 0;
  for (const chunk of chunks) {
    bytes.set(chunk, filled);
    filled += chunk.length;
  }
  return bytes;
}

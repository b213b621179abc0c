const PREFIX = "ranksim playground";

/** One of the browser's storages. What that forbids or has no room for stays in memory, until the page is closed. */
export class Store {
  private readonly storage: () => Storage;
  private readonly refused = new Map<string, string>();

  constructor(storage: () => Storage) {
    this.storage = storage;
  }

  get refusedKeys(): string[] {
    return [...this.refused.keys()];
  }

  get(key: string): string | undefined {
    try {
      return this.refused.get(key) ?? this.storage().getItem(`${PREFIX} ${key}`) ?? undefined;
    } catch {
      return undefined;
    }
  }

  set(key: string, value: string): void {
    try {
      this.storage().setItem(`${PREFIX} ${key}`, value);
      this.refused.delete(key);
    } catch {
      this.refused.set(key, value);
    }
  }
}

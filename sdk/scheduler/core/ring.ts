/** A ring buffer keeps the latest values, up to its capacity. */
export class Ring<T> {
  private readonly capacity: number;
  private readonly values: T[] = [];
  private oldest = 0;

  constructor(capacity: number) {
    this.capacity = capacity;
  }

  /** Returns the value that was dropped to make space, if any. */
  push(value: T): T | undefined {
    if (this.capacity === 0) return value;
    if (this.values.length < this.capacity) {
      this.values.push(value);
      return undefined;
    }
    const dropped = this.values[this.oldest];
    this.values[this.oldest] = value;
    this.oldest = (this.oldest + 1) % this.capacity;
    return dropped;
  }

  /** Returns the values, oldest first. */
  toArray(): T[] {
    return [...this.values.slice(this.oldest), ...this.values.slice(0, this.oldest)];
  }
}

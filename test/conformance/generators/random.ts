import { createHash } from "node:crypto";

/** Draws that repeat for a seed. */
export class Random {
  private draws = 0;

  constructor(private seed: number) {}

  private next() {
    return (
      createHash("sha256")
        .update(`${this.seed}/${this.draws++}`)
        .digest()
        .readUInt32BE() /
      2 ** 32
    );
  }

  chance(probability) {
    return this.next() < probability;
  }

  /** Both bounds are included. */
  between(least, most) {
    return least + Math.floor(this.next() * (most - least + 1));
  }

  pick(items) {
    return items[this.between(0, items.length - 1)];
  }

  /** Returns this many different items. */
  some(items, count) {
    const left = [...items];
    return Array.from(
      { length: Math.min(count, left.length) },
      () => left.splice(this.between(0, left.length - 1), 1)[0],
    );
  }
}

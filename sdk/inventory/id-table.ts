import { hashText } from "../model/hash.js";

/**
 * This hash table finds slots by id, with open addressing and linear probing. For a million nodes, a Map takes three
 * times the memory and longer to fill.
 */
export class IdTable {
  size = 0;
  private readonly ids: readonly string[];
  /** The seed affects no result. It keeps anyone from choosing ids that collide. */
  private readonly seed = (Math.random() * 2 ** 32) | 0;
  /** A cell holds a slot plus one, or 0 if it is empty. At least a third are empty. */
  private cells = new Int32Array(16);

  constructor(ids: readonly string[]) {
    this.ids = ids;
  }

  get(id: string): number | undefined {
    const entry = this.cells[this.cellOf(id)];
    return entry === 0 ? undefined : entry - 1;
  }

  reserve(count: number): void {
    if (3 * count <= 2 * this.cells.length) return;
    const old = this.cells;
    this.cells = new Int32Array(2 ** (32 - Math.clz32(1.5 * count)));
    for (const entry of old) if (entry !== 0) this.insert(entry);
  }

  /** The slot must hold its id already. */
  add(slot: number): void {
    this.size++;
    this.reserve(this.size);
    this.insert(slot + 1);
  }

  delete(id: string): void {
    const { cells } = this;
    const last = cells.length - 1;
    let cell = this.cellOf(id);
    cells[cell] = 0;
    this.size--;
    // The entries that follow may have probed past this cell, so they are inserted again to close the gap.
    for (cell = (cell + 1) & last; cells[cell] !== 0; cell = (cell + 1) & last) {
      const entry = cells[cell];
      cells[cell] = 0;
      this.insert(entry);
    }
  }

  private insert(entry: number): void {
    this.cells[this.cellOf(this.ids[entry - 1])] = entry;
  }

  /** Returns the cell that has the id, or the empty one where it would go. */
  private cellOf(id: string): number {
    const { cells, ids } = this;
    const last = cells.length - 1;
    let cell = hashText(id, this.seed) & last;
    while (cells[cell] !== 0 && ids[cells[cell] - 1] !== id) cell = (cell + 1) & last;
    return cell;
  }
}

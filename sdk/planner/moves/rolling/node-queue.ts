import { emptyMask, firstSlot, type Mask, setBit, subtract } from "../../../inventory/mask.js";
import { adjustCount } from "../../../model/dictionary.js";

/** A conflict keeps a node out of a batch, and with it every node that it `excludes`. */
export interface Conflict {
  /** Conflicts with the same key exclude the same nodes. */
  readonly key: string;
  excludes(slot: number): boolean;
}

/**
 * Holds the nodes that wait for a wave, in order. A budget that is spent may exclude nearly all of them, in every wave.
 * So once a conflict has cost as much as a pass over the queue, its nodes are listed in a mask and skipped together.
 */
export class NodeQueue {
  private readonly slots: readonly number[];
  private readonly positions: Map<number, number>;
  private readonly waiting: Mask;
  /** This counts the nodes that each conflict has turned away. */
  private readonly refusals = new Map<string, number>();
  private readonly listed = new Map<string, Conflict & { readonly positions: Mask }>();

  constructor(slots: readonly number[]) {
    this.slots = slots;
    this.positions = new Map(slots.map((slot, position) => [slot, position]));
    // A mask's length is a multiple of four words.
    this.waiting = emptyMask((slots.length | 127) + 1);
    for (const position of slots.keys()) setBit(this.waiting, position);
  }

  get isEmpty(): boolean {
    return this.positions.size === 0;
  }

  remove(slot: number): void {
    setBit(this.waiting, this.positions.get(slot) as number, false);
    this.positions.delete(slot);
  }

  /** Call this when a node's replicas have changed. */
  update(slot: number): void {
    const position = this.positions.get(slot);
    if (position === undefined) return;
    for (const { positions, excludes } of this.listed.values()) setBit(positions, position, excludes(slot));
  }

  /**
   * Offers the nodes from position `start` on, until `take` has accepted `count`, and returns the position to go on from.
   * `take` refuses a node by returning a conflict, which must then hold for the rest of this call.
   */
  offer(start: number, count: number, take: (slot: number) => Conflict | undefined): number {
    const candidates = this.waiting.slice();
    let position = start;
    for (let taken = 0; taken < count; position++) {
      position = firstSlot(candidates, position);
      if (position < 0) return this.slots.length;
      const conflict = take(this.slots[position]);
      if (conflict) this.skipExcluded(conflict, candidates);
      else taken++;
    }
    return position;
  }

  private skipExcluded({ key, excludes }: Conflict, candidates: Mask): void {
    let listed = this.listed.get(key);
    if (!listed) {
      if (adjustCount(this.refusals, key, 1) <= this.positions.size) return;
      listed = { key, excludes, positions: new Int32Array(candidates.length) };
      this.listed.set(key, listed);
      for (const [slot, position] of this.positions) setBit(listed.positions, position, excludes(slot));
    }
    subtract(candidates, listed.positions);
  }
}

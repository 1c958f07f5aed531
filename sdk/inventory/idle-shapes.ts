import type { Shape } from "../model/shape.js";
import type { Arena } from "./arena.js";
import type { NodeTable } from "./node-table.js";

/** Shape numbers are below this. */
export const MAX_IDLE_SHAPES = 64;

/** Idle nodes of one shape have the same cost. This numbers their shapes, so that the kernel scores only one of each. */
export class IdleShapes {
  /** This points to an i32 for each slot: its shape's number, or 0 if the node is busy or the numbers have run out. */
  readonly address: number;
  private readonly arena: Arena;
  private readonly nodes: NodeTable;
  private readonly numbers = new Map<Shape, number>();

  constructor(arena: Arena, nodes: NodeTable, capacity: number) {
    this.arena = arena;
    this.nodes = nodes;
    this.address = arena.allocate(4 * capacity);
    for (let slot = 0; slot < nodes.length; slot++) this.update(slot);
  }

  update(slot: number): void {
    const shape = this.nodes.firstBinding(slot) ? undefined : this.nodes.shapes[slot];
    if (shape && this.numbers.size + 1 < MAX_IDLE_SHAPES && !this.numbers.has(shape)) {
      this.numbers.set(shape, this.numbers.size + 1);
    }
    this.arena.i32[(this.address >>> 2) + slot] = (shape && this.numbers.get(shape)) ?? 0;
  }
}

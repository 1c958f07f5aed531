import { own } from "../model/dictionary.js";
import type { NodeRecord, Shape, TextLabels } from "../model/shape.js";
import type { Binding } from "./binding.js";
import { derivedLabel } from "./derived-labels.js";
import { IdTable } from "./id-table.js";
import { OfferingLoad } from "./offering-load.js";

/**
 * The table says what is in each slot. Slots are in listed order, which breaks ties, so a removed node leaves a gap.
 * The first `offeringCount` hold the nodes that could be provisioned, so that rules and kernels judge them like others.
 */
export class NodeTable {
  readonly offeringCount: number;
  readonly offeringLoad = new OfferingLoad();
  /** This is one past the last slot in use. The arrays may be longer, with holes. */
  length = 0;
  // These are parallel arrays, since a record for each of a million nodes would cost more than its columns.
  readonly ids: string[] = [];
  readonly shapes: (Shape | undefined)[] = [];
  private readonly labels: TextLabels[] = [];
  private readonly firstBindings: (Binding | undefined)[] = [];
  private readonly slots = new IdTable(this.ids);

  constructor(offeringCount: number) {
    this.offeringCount = offeringCount;
  }

  /** This counts the real nodes, without the offerings. */
  get count(): number {
    return this.slots.size - this.offeringCount;
  }

  get gaps(): number {
    return this.length - this.slots.size;
  }

  /** Finds a real node. */
  slotOf(id: string): number | undefined {
    const slot = this.slots.get(id);
    return slot !== undefined && slot >= this.offeringCount ? slot : undefined;
  }

  /** Finds a real node or an offering. */
  anySlotOf(id: string): number | undefined {
    return this.slots.get(id);
  }

  /** The slot must be in use. */
  shape(slot: number): Shape {
    return this.shapes[slot] as Shape;
  }

  record(slot: number): NodeRecord {
    return { id: this.ids[slot], shape: this.shape(slot), labels: this.labels[slot] };
  }

  label(slot: number, key: string): string | undefined {
    if (key === "node") return this.ids[slot];
    const labels = this.labels[slot];
    const shape = this.shape(slot);
    return own(labels, key) ?? own(shape.tier.labels, key) ?? derivedLabel(key, this.ids[slot], shape, labels);
  }

  /** Returns the keys of the labels that the node or its tier states. */
  statedKeys(slot: number): string[] {
    return Object.keys({ ...this.shape(slot).tier.labels, ...this.labels[slot] });
  }

  /** Sizes the arrays for this many slots in one step, where growing by half again and again would overshoot. */
  reserve(slots: number): void {
    this.slots.reserve(slots);
    for (const column of [this.ids, this.shapes, this.labels, this.firstBindings]) column.length = slots;
  }

  fill(slot: number, { id, shape, labels }: NodeRecord): void {
    this.length = Math.max(this.length, slot + 1);
    this.ids[slot] = id;
    this.shapes[slot] = shape;
    this.labels[slot] = labels;
    this.slots.add(slot);
  }

  clear(slot: number): void {
    this.slots.delete(this.ids[slot]);
    this.shapes[slot] = undefined;
    while (this.length > 0 && this.shapes[this.length - 1] === undefined) this.length--;
  }

  /** Returns the head of the node's list of bindings, which is in no particular order. */
  firstBinding(slot: number): Binding | undefined {
    return this.firstBindings[slot];
  }

  bindings(slot: number): Binding[] {
    const bindings: Binding[] = [];
    for (let binding = this.firstBindings[slot]; binding; binding = binding.next) bindings.push(binding);
    return bindings;
  }

  link(binding: Binding): void {
    const first = this.firstBindings[binding.slot];
    binding.next = first;
    if (first) first.previous = binding;
    this.firstBindings[binding.slot] = binding;
  }

  unlink(binding: Binding): void {
    const { previous, next } = binding;
    if (previous) previous.next = next;
    else this.firstBindings[binding.slot] = next;
    if (next) next.previous = previous;
    binding.previous = undefined;
    binding.next = undefined;
  }
}

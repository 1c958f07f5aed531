// The columns over cards that only some requests read. Each is built when a request first needs it.
import { resourceOfKey } from "../model/selector.js";
import type { Arena } from "./arena.js";
import type { CardColumns } from "./card-columns.js";
import { CardLabelColumn } from "./card-label-column.js";
import { type Openings, OpeningsColumn } from "./card-openings.js";
import type { KnownNames } from "./known-names.js";
import type { NodeTable } from "./node-table.js";

/** The key is a MIG profile, or `undefined` for whole cards in a fleet that has shared ones. */
type OpeningsKey = string | undefined;

export interface CardStorage {
  readonly arena: Arena;
  readonly nodes: NodeTable;
  readonly knownNames: KnownNames;
  /** The arrays have room for this many slots, and this many cards. */
  readonly slots: number;
  readonly capacity: number;
}

export class CardIndexes {
  private readonly cards: CardColumns;
  private readonly storage: CardStorage;
  private readonly labels = new Map<string, CardLabelColumn>();
  private readonly openings: { readonly key: OpeningsKey; readonly column: OpeningsColumn }[] = [];
  /** Each address has an f32 for each slot. */
  private readonly idleGroups: { readonly label: CardLabelColumn; readonly address: number }[] = [];
  // All the labels and all the profiles that no card has share these two columns of zeros.
  private absentLabel: CardLabelColumn | undefined;
  private absentProfile: Openings | undefined;

  constructor(cards: CardColumns, storage: CardStorage) {
    this.cards = cards;
    this.storage = storage;
  }

  label(key: string): CardLabelColumn {
    const known = this.labels.get(key);
    if (known) return known;
    const { arena, capacity, knownNames, nodes } = this.storage;
    if (!knownNames.cardLabels.has(key) && !knownNames.cardResources.has(resourceOfKey(key) ?? "")) {
      this.absentLabel ??= new CardLabelColumn(arena, capacity, key);
      return this.absentLabel;
    }
    const column = new CardLabelColumn(arena, capacity, key);
    this.labels.set(key, column);
    nodes.shapes.forEach((shape, slot) => {
      if (shape) column.write(this.cards.firstOf(slot), shape.cards);
    });
    return column;
  }

  openingsFor(key: OpeningsKey): Openings {
    const known = this.openings.find((each) => each.key === key);
    if (known) return known.column;
    const { arena, slots, capacity, knownNames, nodes } = this.storage;
    if (key !== undefined && !knownNames.migProfiles.has(key)) {
      this.absentProfile ??= new OpeningsColumn(arena, slots, capacity);
      return this.absentProfile;
    }
    const column = new OpeningsColumn(arena, slots, capacity);
    this.openings.push({ key, column });
    nodes.shapes.forEach((shape, slot) => {
      if (shape) this.resetOpenings(slot, key, column);
    });
    return column;
  }

  /** Returns the address of an f32 for each slot: the most idle cards that share one value of the label. */
  largestIdleGroups(label: CardLabelColumn): number {
    const known = this.idleGroups.find((each) => each.label === label);
    if (known) return known.address;
    const { arena, slots, nodes } = this.storage;
    const address = arena.allocate(4 * slots);
    this.idleGroups.push({ label, address });
    for (let slot = 0; slot < nodes.length; slot++) this.measureGroups(slot, label, address);
    return address;
  }

  /** Follows a change to the node. Returns false if it brought a label value that the queries do not know. */
  resetNode(slot: number): boolean {
    for (const { key, column } of this.openings) this.resetOpenings(slot, key, column);
    const { cards } = this.storage.nodes.shape(slot);
    for (const column of this.labels.values()) if (column.write(this.cards.firstOf(slot), cards)) return false;
    this.summarize(slot);
    return true;
  }

  /** Follows a change to what runs on one card. */
  update(slot: number, number: number): void {
    for (const { key, column } of this.openings) this.updateOpening(slot, number, key, column);
  }

  /** Follows a change to what runs on the node, once each of its cards is updated. */
  summarize(slot: number): void {
    for (const { label, address } of this.idleGroups) this.measureGroups(slot, label, address);
  }

  private measureGroups(slot: number, label: CardLabelColumn, address: number): void {
    this.storage.arena.f32[(address >>> 2) + slot] = label.largestIdleGroup(this.cards, slot);
  }

  private resetOpenings(slot: number, key: OpeningsKey, column: OpeningsColumn): void {
    const count = this.cards.countOf(slot);
    column.clear(slot, this.cards.firstOf(slot), count);
    for (let number = 0; number < count; number++) this.updateOpening(slot, number, key, column);
  }

  private updateOpening(slot: number, number: number, key: OpeningsKey, column: OpeningsColumn): void {
    const card = this.cards.firstOf(slot) + number;
    const { cordoned, mig } = this.storage.nodes.shape(slot).cards[number];
    const use = this.cards.useOf(card);
    if (key === undefined) column.set(slot, card, use?.takesWhole ?? this.cards.isIdle(card));
    else if (mig && use) column.set(slot, card, !cordoned && mig.choicesFor(key, use.slices).length > 0);
  }
}

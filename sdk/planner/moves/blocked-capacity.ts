import { Binding } from "../../inventory/binding.js";
import type { Inventory } from "../../inventory/inventory.js";
import { Definition } from "../../model/definition.js";
import { WHOLE_CARD } from "../../model/quantity.js";
import type { Shape } from "../../model/shape.js";

/**
 * Keeps moves away from some nodes or cards, by filling each with a tentative placeholder task. A mask of the open nodes
 * would change with every move, and each new mask costs a full scan. A placeholder is an ordinary change of capacity,
 * which the cached searches follow cheaply.
 */
export class BlockedCapacity {
  private readonly inventory: Inventory;
  /** Each shape has a placeholder that takes all its resources. The one under `undefined` takes only cards. */
  private readonly definitions = new Map<Shape | undefined, Definition>();
  private readonly blockedNodes = new Map<number, Binding>();

  constructor(inventory: Inventory) {
    this.inventory = inventory;
  }

  isBlocked(slot: number): boolean {
    return this.blockedNodes.has(slot);
  }

  block(slot: number): void {
    if (this.isBlocked(slot)) return;
    const shape = this.inventory.nodes.shape(slot);
    this.blockedNodes.set(slot, this.bindPlaceholder(slot, [...shape.cards.keys()], shape));
  }

  unblock(slot: number): void {
    const placeholder = this.blockedNodes.get(slot);
    if (placeholder) this.inventory.unbind(placeholder);
    this.blockedNodes.delete(slot);
  }

  unblockAll(): void {
    for (const slot of this.blockedNodes.keys()) this.unblock(slot);
  }

  /** Returns the placeholder. The caller unblocks the cards by unbinding it. */
  blockCards(slot: number, cards: readonly number[]): Binding {
    return this.bindPlaceholder(slot, cards);
  }

  private bindPlaceholder(slot: number, cards: readonly number[], shape?: Shape): Binding {
    const definition =
      this.definitions.get(shape) ?? new Definition({ id: "", resources: shape?.spec.resources, gpu: {} });
    this.definitions.set(shape, definition);
    // A whole-card task takes one slice of a shared card, so the placeholder names such a card once for each slice.
    const records = this.inventory.nodes.shape(slot).cards;
    const slices = cards.flatMap((number) =>
      Array<number>(Math.floor(WHOLE_CARD / records[number].slice)).fill(number),
    );
    const placeholder = new Binding(definition, 0, 0, slot, { cards: slices }, true);
    this.inventory.bind(placeholder);
    return placeholder;
  }
}

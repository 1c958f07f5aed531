// A move takes its new place before it gives up the old one. So in a fleet that is full and can buy nothing, a cheaper
// packing may exist that no order of moves can reach.
import { has } from "../../inventory/mask.js";
import { groupBy } from "../../model/group-by.js";
import { type Bin, fitsIn, type Item, type Problem } from "./packing.js";

/**
 * Returns items that no sequence of moves can shift. It errs towards motion: an item that could move at all is taken to
 * leave its room to others, and to need none itself.
 */
export function gridlockedItems({ items, existing, offerings, purchaseLimits }: Problem): Set<Item> {
  const forSale = offerings.filter(({ uses }) => fitsIn(uses, purchaseLimits));
  const rooms = new Map(existing.map((bin) => [bin, [...bin.type.capacity]]));
  const charge = ({ home, size }: Item, sign: number): void => {
    const room = rooms.get(home) as number[];
    for (const [dimension, amount] of size.entries()) room[dimension] -= sign * amount;
  };
  // A bundle might leave piece by piece, so it counts as gone.
  const whole = items.filter(({ isBundle }) => !isBundle);
  for (const item of whole) charge(item, 1);
  const stuckBySize = groupBy(
    whole.filter(({ isMovable }) => isMovable),
    ({ size }) => size,
  );

  // A set's loop also visits what is added on the way, so a node is looked at again whenever it gains room.
  const roomier = new Set<Bin>(existing);
  const release = (room: readonly number[], slot: number): void => {
    for (const [size, alike] of stuckBySize) {
      if (!size.every((amount, dimension) => amount === 0 || amount <= room[dimension])) continue;
      const byOutcome = groupBy(alike, ({ home, suitable }) => home.type.slot !== slot && has(suitable, slot));
      stuckBySize.set(size, byOutcome.get(false) ?? []);
      for (const item of byOutcome.get(true) ?? []) {
        charge(item, -1);
        roomier.add(item.home);
      }
    }
  };
  for (const { capacity, slot } of forSale) release(capacity, slot);
  for (const bin of roomier) {
    roomier.delete(bin);
    release(rooms.get(bin) as number[], bin.type.slot);
  }
  return new Set([...stuckBySize.values()].flat());
}

// `dot-product` takes the node whose free CPU and GPU have the smallest dot product with the request.
import { totalShare, unitsOf } from "../model/demand.js";
import { graded } from "./graded.js";

export const dotProduct = graded("dot-product", ({ columns, demand }, slot, largest) => {
  const cpu = (columns.cpu.freeAt(slot) / largest.cpu) * (unitsOf(demand, "cpu") / largest.cpu);
  const shares = (columns.cards.shares.freeAt(slot) / largest.shares) * (totalShare(demand) / largest.shares);
  return Math.floor(100 * (1 - (cpu + shares) / 2));
});

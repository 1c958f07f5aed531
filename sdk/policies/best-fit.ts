// `best-fit` takes the node that would have the least CPU and GPU left, each measured against the fleet's largest node.
import { totalShare, unitsOf } from "../model/demand.js";
import { graded } from "./graded.js";

export const bestFit = graded("best-fit", ({ columns, demand }, slot, largest) => {
  const cpuLeft = columns.cpu.freeAt(slot) - unitsOf(demand, "cpu");
  const sharesLeft = columns.cards.shares.freeAt(slot) - totalShare(demand);
  return Math.floor(100 * (1 - ((0.5 * cpuLeft) / largest.cpu + (0.5 * sharesLeft) / largest.shares)));
});

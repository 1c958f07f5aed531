// A file may list cards that this process was not given. They are cordoned, so that jobs wait for the others.
import type { GpuGroup, NodeSpec } from "../../sdk/model/types.js";
import { deviceOf } from "../../sdk/scheduler/local/devices.js";

function limitCard(card: GpuGroup, number: number, given: readonly string[]): GpuGroup {
  const instances = Array.isArray(card.mig) ? card.mig : [];
  const mig = instances.filter((instance) => deviceOf(number, instance.id, given) !== undefined);
  const isGiven = instances.length > 0 ? mig.length > 0 : deviceOf(number, card.id, given) !== undefined;
  if (!isGiven) return { ...card, state: "cordoned" };
  return mig.length < instances.length ? { ...card, mig } : card;
}

/** Returns the same object if the node has only cards that are given. */
export function withGivenCards(node: NodeSpec, given: readonly string[] | undefined): NodeSpec {
  if (!given || !node.gpus) return node;
  const cards = node.gpus.flatMap(({ count = 1, ...card }) => new Array<GpuGroup>(count).fill(card));
  const gpus = cards.map((card, number) => limitCard(card, number, given));
  return gpus.every((card, number) => card === cards[number]) ? node : { ...node, gpus };
}

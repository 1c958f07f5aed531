import type { NodeSpec } from "../../../sdk/index.js";
import { groupBy } from "../../../sdk/model/group-by.js";
import { sizesOf } from "../../../sdk/model/sizes.js";

/** A label with more values than this, such as a rack, says where a node is and not what kind it is. */
const MAX_LABEL_VALUES = 12;

/** Machines of one make differ by a little memory, so amounts are rounded. */
function hardwareOf({ resources, gpus = [], pool, tier, state, taints, capabilities }: NodeSpec): string {
  const sizes = Object.entries(sizesOf(resources)).map(([name, size]) => [name, size.toPrecision(2)]);
  const cards = gpus.map(({ model, count, mig }) => [model, count, mig !== undefined]);
  return JSON.stringify([sizes, cards, pool, tier, state, taints, capabilities]);
}

function kindsOf(nodes: readonly NodeSpec[], size: number): NodeSpec[][] {
  const labels = groupBy(
    nodes.flatMap((node) => Object.entries(node.labels ?? {})),
    ([key]) => key,
  );
  const keys = [...labels]
    .filter(([, entries]) => new Set(entries.map(([, value]) => value)).size <= MAX_LABEL_VALUES)
    .map(([key]) => key);
  const fine = groupBy(nodes, (node) => hardwareOf(node) + JSON.stringify(keys.map((key) => node.labels?.[key])));
  return [...(fine.size <= size / 2 ? fine : groupBy(nodes, hardwareOf)).values()];
}

/** Returns about `size` nodes, in listed order. Each kind of node has its share of them, and at least one. */
export function sampleByKind(nodes: readonly NodeSpec[], size: number): readonly NodeSpec[] {
  if (nodes.length <= size) return nodes;
  const chosen = new Set<NodeSpec>();
  for (const kind of kindsOf(nodes, size)) {
    const share = Math.max(1, Math.round((kind.length * size) / nodes.length));
    for (let index = 0; index < share; index++) chosen.add(kind[Math.floor((index * kind.length) / share)]);
  }
  return nodes.filter((node) => chosen.has(node));
}

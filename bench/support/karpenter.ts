// Karpenter's method of consolidation, for pods with no rules, run until it finds nothing. It deletes nodes whose pods fit
// on the others, or replaces them with one cheaper node. It has no limits of time here, and no budgets.
export interface KarpenterType {
  readonly cost: number;
  /** The type has this much for pods, beside the DaemonSets. */
  readonly size: readonly number[];
}

export interface KarpenterNode {
  readonly cost: number;
  free: number[];
  readonly pods: (readonly number[])[];
}

const MAX_CANDIDATES = 100;

const fits = (pod: readonly number[], free: readonly number[]): boolean =>
  pod.every((amount, at) => amount <= free[at]);
const less = (free: readonly number[], pod: readonly number[]): number[] => free.map((amount, at) => amount - pod[at]);

/** Simulates scheduling without the candidates. If that saves money, it returns a function that gives the nodes afterwards. */
function tryWithout(
  candidates: readonly KarpenterNode[],
  nodes: readonly KarpenterNode[],
  cheapestFirst: readonly KarpenterType[],
): (() => KarpenterNode[]) | undefined {
  const others = nodes.filter((node) => !candidates.includes(node));
  const free = others.map((node) => node.free);
  const pods = candidates.flatMap((node) => node.pods).sort((a, b) => b[0] - a[0] || b[1] - a[1]);
  const targets = pods.map((pod) => {
    const target = free.findIndex((room) => fits(pod, room));
    if (target >= 0) free[target] = less(free[target], pod);
    return target;
  });
  const homeless = pods.filter((_, index) => targets[index] < 0);
  const load = homeless.reduce((sum, pod) => sum.map((amount, at) => amount + pod[at]), [0, 0, 0]);
  const type = homeless.length > 0 ? cheapestFirst.find(({ size }) => fits(load, size)) : undefined;
  const price = candidates.reduce((sum, { cost }) => sum + cost, 0);
  if (homeless.length > 0 && !(type && type.cost < price - 1e-9)) return undefined;
  return () => {
    for (const [index, node] of others.entries()) node.free = free[index];
    for (const [index, pod] of pods.entries()) others[targets[index]]?.pods.push(pod);
    return type ? [...others, { cost: type.cost, free: less(type.size, load), pods: homeless }] : others;
  };
}

/** Returns the cost of the nodes that are left. */
export function karpenterCost(start: readonly KarpenterNode[], types: readonly KarpenterType[]): number {
  const cheapestFirst = types.toSorted((a, b) => a.cost - b.cost);
  for (let nodes = start; ; ) {
    // With equal priorities, a node's disruption cost is its number of pods.
    const order = nodes.toSorted((a, b) => a.pods.length - b.pods.length);
    let command: ReturnType<typeof tryWithout>;
    for (let [low, high] = [2, Math.min(MAX_CANDIDATES, order.length)]; low <= high; ) {
      const count = (low + high) >>> 1;
      const found = tryWithout(order.slice(0, count), nodes, cheapestFirst);
      if (found) [command, low] = [found, count + 1];
      else high = count - 1;
    }
    for (const node of order) command ??= tryWithout([node], nodes, cheapestFirst);
    if (!command) return nodes.reduce((sum, { cost }) => sum + cost, 0);
    nodes = command();
  }
}

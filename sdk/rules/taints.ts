import { memoize } from "../model/bounded-cache.js";
import type { Shape, ShapeTaint } from "../model/shape.js";
import type { Toleration } from "../model/types.js";
import { editWorkload, type Remedy } from "./remedy.js";
import type { NodeContext, NodeRule } from "./rule.js";
import { marksDown, TAINTS } from "./traits.js";

type Context = NodeContext<"tolerations">;
type TaintFilter = (taint: ShapeTaint) => boolean;

const isHard: TaintFilter = ({ effect }) => effect !== "PreferNoSchedule";
const isSoft: TaintFilter = (taint) => !isHard(taint);

function tolerates({ key, operator, value = "", effect }: Toleration, taint: ShapeTaint): boolean {
  if ((effect && effect !== taint.effect) || (key && key !== taint.key)) return false;
  return operator === "Exists" || String(value) === taint.value;
}

function untolerated({ constraints }: Context, shape: Shape, counts: TaintFilter): ShapeTaint[] {
  const { tolerations = [] } = constraints.fields;
  return shape.taints.filter((taint) => counts(taint) && !tolerations.some((each) => tolerates(each, taint)));
}

/** Nodes with the same taints form one domain. Returns the domains that have untolerated taints, and how many. */
function taintedDomains(context: Context, counts: TaintFilter): { value: string; count: number }[] {
  const { index, nodes } = context.inventory;
  const domains = index.byTrait(TAINTS);
  return [...domains.values()]
    .map((value) => ({ value, count: untolerated(context, nodes.shape(domains.first(value)), counts).length }))
    .filter(({ count }) => count > 0);
}

function tolerate({ key, value }: ShapeTaint): Remedy {
  const text = `tolerate ${key}${value && `=${value}`}`;
  return editWorkload({ topic: JSON.stringify({ key, value }), cost: 0.6, text }, ({ tolerations = [] }) => ({
    tolerations: [...tolerations, { key, value }],
  }));
}

/** A workload must tolerate a node's taints. Each `PreferNoSchedule` taint that it does not only lowers the rank. */
export const taints: NodeRule<"tolerations"> = {
  scope: "node",
  reason: "untolerated-taint",
  wording: "taint not tolerated",
  fields: ["tolerations"],

  narrow(context, candidates) {
    const domains = context.inventory.index.byTrait(TAINTS);
    for (const { value } of taintedDomains(context, isHard)) domains.clearBits(value, candidates);
  },

  preferences: (context) =>
    taintedDomains(context, isSoft).map(({ value, count }) => ({
      weight: -count,
      keepHigher: (candidates) => context.inventory.index.byTrait(TAINTS).clearBits(value, candidates),
    })),

  admissionOnly: true,
  // Tolerations only ever open more nodes.
  isSelective: () => false,

  obstacles(context) {
    if (taintedDomains(context, isHard).length === 0) return [];
    const remediesFor = memoize((shape: Shape) => {
      const blocking = untolerated(context, shape, isHard);
      // A toleration would get the replica onto a node that is down, but it would not start there.
      if (blocking.some(marksDown)) return undefined;
      // One toleration covers a key and value that the node lists with several effects.
      const remedies = blocking.map(tolerate);
      return [...new Map(remedies.map((remedy) => [remedy.topic, remedy])).values()];
    });
    return [{ kind: "node-property", remediesAt: (slot) => remediesFor(context.inventory.nodes.shape(slot)) }];
  },
};

import { isEmpty } from "../inventory/mask.js";
import { memoize } from "../model/bounded-cache.js";
import type { Shape, ShapeTaint } from "../model/shape.js";
import { editWorkload, type Remedy } from "./remedy.js";
import { type NodeContext, type NodeRule, nodesIn, type RankTerm, rankTerm } from "./rule.js";
import { marksDown } from "./traits.js";
import { type TaintKind, Untolerated, untolerated } from "./untolerated.js";

/** Returns a term for each number of untolerated taints. A hard taint refuses the nodes that a soft one ranks lower. */
function termsOf({ inventory, constraints }: NodeContext<"tolerations">, kind: TaintKind): RankTerm[] {
  const nodes = new Untolerated(inventory, constraints.fields.tolerations ?? [], kind);
  return nodes.counts().map((count) => rankTerm(inventory, -count, (mask) => nodes.setBits(count, mask)));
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
    for (const term of termsOf(context, "hard")) term.keepHigher(candidates);
  },

  // An explanation shows each rank that has a term, so a count that no node has must not make one.
  preferences: (context) =>
    termsOf(context, "soft").filter((term) => !isEmpty(nodesIn(term, context.inventory.index.inUse))),

  admissionOnly: true,
  // Tolerations only ever open more nodes.
  isSelective: () => false,

  obstacles(context) {
    if (termsOf(context, "hard").length === 0) return [];
    const remediesFor = memoize((shape: Shape) => {
      const blocking = untolerated(shape.taints, context.constraints.fields.tolerations ?? [], "hard");
      // A toleration would get the replica onto a node that is down, but it would not start there.
      if (blocking.some(marksDown)) return undefined;
      // One toleration covers a key and value that the node lists with several effects.
      const remedies = blocking.map(tolerate);
      return [...new Map(remedies.map((remedy) => [remedy.topic, remedy])).values()];
    });
    return [{ kind: "node-property", remediesAt: (slot) => remediesFor(context.inventory.nodes.shape(slot)) }];
  },
};

import { isEmpty, subtract } from "../inventory/mask.js";
import { memoize } from "../model/bounded-cache.js";
import type { Shape, ShapeTaint } from "../model/shape.js";
import { editWorkload, type Remedy } from "./remedy.js";
import type { NodeContext, NodeRule } from "./rule.js";
import { marksDown } from "./traits.js";
import { type NodesByCount, nodesByUntolerated, type TaintKind, untolerated } from "./untolerated.js";

function taintedNodes({ inventory, constraints }: NodeContext<"tolerations">, kind: TaintKind): NodesByCount {
  return nodesByUntolerated(inventory, constraints.fields.tolerations ?? [], kind);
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
    for (const nodes of taintedNodes(context, "hard").values()) subtract(candidates, nodes);
  },

  preferences: (context) =>
    [...taintedNodes(context, "soft")].map(([count, nodes]) => ({
      weight: -count,
      keepHigher: (candidates) => subtract(candidates, nodes),
    })),

  admissionOnly: true,
  // Tolerations only ever open more nodes.
  isSelective: () => false,

  obstacles(context) {
    if ([...taintedNodes(context, "hard").values()].every(isEmpty)) return [];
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

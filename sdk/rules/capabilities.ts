import type { Inventory } from "../inventory/inventory.js";
import { intersect, type Mask } from "../inventory/mask.js";
import { CAPABILITIES } from "../model/capabilities.js";
import type { Needs } from "../model/types.js";
import { blockedOutside, editWorkload, type Remedy } from "./remedy.js";
import type { NodeRule } from "./rule.js";
import { capabilityTrait, HAS_NVIDIA_GPU } from "./traits.js";

function nodesProviding({ index }: Inventory, name: string): Mask {
  return index.byTrait(name === CAPABILITIES.nvidiaGpu ? HAS_NVIDIA_GPU : capabilityTrait(name)).covered;
}

function doWithout(name: string): Remedy {
  const without = <T extends Needs>(needs: T): T => ({
    ...needs,
    capabilities: needs.capabilities?.filter((each) => each !== name),
  });
  return editWorkload({ topic: `capability ${name}`, cost: 1, text: `do without the capability ${name}` }, (spec) =>
    spec.tasks ? { tasks: spec.tasks.map(without) } : without(spec),
  );
}

/** A node must have every capability that its tasks need. Those are needs, so a change to them replaces the replica. */
export const capabilities: NodeRule = {
  scope: "node",
  reason: "missing-capability",
  wording: "capability missing",
  fields: [],

  narrow({ inventory, part }, candidates) {
    for (const name of part.capabilities) intersect(candidates, nodesProviding(inventory, name));
  },

  requirements: ({ inventory, part }) =>
    part.capabilities.map((name) => ({ name, metBy: nodesProviding(inventory, name) })),

  obstacles: ({ inventory, part }) =>
    part.capabilities.map((name) => blockedOutside(nodesProviding(inventory, name), "node-property", doWithout(name))),
};

// Admission refuses a new replica whatever the node. A replica that runs has been admitted, and is never asked again.
import { setBit } from "../inventory/mask.js";
import { describeAmount, fromUnits } from "../model/quantity.js";
import type { ReasonCount } from "../model/results.js";
import type { Allowance, Draw } from "./quota-usage.js";
import { editWorkload, type Obstacle, type Remedy } from "./remedy.js";
import type { RelationRule, RuleContext } from "./rule.js";

type Subject = Pick<RuleContext, "inventory" | "cache" | "definition">;

const NO_DRAWS: readonly Draw[] = [];

function drawsOf({ inventory, cache, definition }: Subject): readonly Draw[] {
  return inventory.catalog.quotas.length === 0 ? NO_DRAWS : cache.quotaUsage.drawsOf(definition);
}

/** Says whether admission has anything to say about the workload. */
export function facesAdmission(subject: Subject): boolean {
  return subject.definition.spec.rejected !== undefined || drawsOf(subject).length > 0;
}

/** Returns the names of the quotas that the workload draws on. One may be listed more than once. */
export function quotasOf(subject: Subject): string[] {
  return drawsOf(subject).map(({ allowance }) => allowance.quota);
}

/** Returns the draws that this many more replicas would take past their quota. */
function overdrawn(subject: Subject, replicas: number): readonly Draw[] {
  const draws = drawsOf(subject);
  if (draws.length === 0) return draws;
  subject.cache.quotaUsage.catchUp();
  return draws.filter(({ allowance, units }) => allowance.used + replicas * units > allowance.max);
}

/** Says why this many more replicas would not be admitted, or returns undefined if they would. */
export function admissionRefusal(subject: Subject, replicas = 1): Omit<ReasonCount, "nodes"> | undefined {
  const message = subject.definition.spec.rejected;
  if (message !== undefined) return { reason: "rejected", message };
  const allowance = overdrawn(subject, replicas).at(0)?.allowance;
  return allowance && { reason: "over-quota", quota: allowance.quota, resource: allowance.resource };
}

/** Says whether the quotas also have room for the daemons that would start on a node of this offering. */
function hasRoomWithDaemons(subject: Subject, slot: number): boolean {
  const daemons = subject.inventory.nodes.offeringLoad.bindings[slot].filter(({ task }) => task === 0);
  const theirs = daemons.flatMap(({ definition }) => drawsOf({ ...subject, definition }));
  const takenOf = (allowance: Allowance): number =>
    theirs.reduce((sum, draw) => sum + (draw.allowance === allowance ? draw.units : 0), allowance.used);
  return drawsOf(subject).every(({ allowance, units }) => takenOf(allowance) + units <= allowance.max);
}

function everywhere(waiver: Remedy): Obstacle {
  const remedies = [waiver];
  return { kind: "call-option", remediesAt: () => remedies, waiver };
}

/** No eviction cures these rules, since a replica is admitted before it may preempt. */
const ADMISSION = {
  scope: "relation",
  fields: [],
  curedByPlacing: "none",
  affectsOwnReplicas: () => false,
  topologies: () => [],
  tellsApart: () => false,
} as const;

/** `rejected`: no new replica may start. */
export const rejection: RelationRule<never> = {
  ...ADMISSION,
  reason: "rejected",
  wording: "rejected",

  narrow({ definition }, candidates) {
    if (definition.spec.rejected !== undefined) candidates.fill(0);
  },

  obstacles({ definition: { spec } }) {
    if (spec.rejected === undefined) return [];
    const text = `remove the cause of its rejection (${spec.rejected})`;
    return [everywhere(editWorkload({ topic: "rejected", cost: 0.7, text }, () => ({ rejected: undefined })))];
  },
};

/** `quotas`: the replicas that a quota selects may together use no more than its `max`. */
export const quotas: RelationRule<never> = {
  ...ADMISSION,
  reason: "over-quota",
  wording: "over a quota",

  narrow(context, candidates) {
    if (drawsOf(context).length === 0) return;
    if (overdrawn(context, 1).length > 0) candidates.fill(0);
    for (const slot of context.inventory.nodes.offeringLoad.bindings.keys())
      if (!hasRoomWithDaemons(context, slot)) setBit(candidates, slot, false);
  },

  obstacles(context) {
    const { inventory, definition } = context;
    const missing = Math.max(1, definition.replicas - (inventory.running.get(definition.id)?.replicaCount ?? 0));
    if (overdrawn(context, definition.spec.gang ? missing : 1).length === 0) return [];
    // The fix makes room for all the missing replicas, since room for one would only move the failure along.
    return overdrawn(context, missing).map(({ allowance, units }) => {
      const { quota, resource, used, max } = allowance;
      const by = used + missing * units - max;
      return everywhere({
        topic: `quota ${quota} ${resource}`,
        cost: 0.7,
        text: () => `raise ${resource} in the quota ${quota} by ${describeAmount(fromUnits(by, resource), resource)}`,
        apply: (whatIf) => ({ ...whatIf, raisedQuotas: [...(whatIf.raisedQuotas ?? []), { allowance, by }] }),
      });
    });
  },
};

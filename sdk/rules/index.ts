// The list of hard rules, and the questions that the planner asks of it.
import type { Definition } from "../model/definition.js";
import type { Workload } from "../model/types.js";
import type { FieldWith } from "../model/workload-fields.js";
import { quotas, rejection } from "./admission.js";
import { affinity } from "./affinity.js";
import { antiAffinity } from "./anti-affinity.js";
import { capabilities } from "./capabilities.js";
import { excluded } from "./excluded.js";
import { locality } from "./locality.js";
import { ports } from "./ports.js";
import type { AnyNodeRule, RelationRule, RuleContext } from "./rule.js";
import { selectors } from "./selectors.js";
import { spread } from "./spread.js";
import { cordoned, unreachable } from "./state.js";
import { taints } from "./taints.js";
import { taskSelectors } from "./task-selectors.js";
import { together } from "./together.js";
import { volumeAccess, volumeLimits, volumeReach, volumeTopology } from "./volumes.js";

/** A refused node gets the reason of the first rule that it breaks. Free capacity is checked before the relations. */
const LISTED = [
  excluded,
  unreachable,
  cordoned,
  taints,
  selectors,
  taskSelectors,
  locality,
  capabilities,
  volumeReach,
  volumeTopology,
  rejection,
  quotas,
  ports,
  volumeAccess,
  volumeLimits,
  together,
  affinity,
  antiAffinity,
  spread,
] as const;

/** The names of the fields that are classified as a rule's, but that no listed rule reads. There must be none. */
type UnreadField = Exclude<FieldWith<"node" | "replica" | "relation">, (typeof LISTED)[number]["fields"][number]>;

// If this does not compile, the error names a field whose rule is missing from the list.
export const RULES: readonly (AnyNodeRule | RelationRule)[] = LISTED satisfies Record<UnreadField, unknown>;

export const NODE_RULES: readonly AnyNodeRule[] = RULES.filter((rule) => rule.scope !== "relation");
export const RELATION_RULES: readonly RelationRule[] = RULES.filter((rule) => rule.scope === "relation");

/** These relations have a soft form. */
export const RANKING_RELATION_RULES = RELATION_RULES.filter((rule) => rule.preferences);

/** A node that these relations refuse stays refused, whatever else is placed. */
export const MONOTONE_RULES = RELATION_RULES.filter((rule) => rule.curedByPlacing === "none");

/** A node that these relations refuse stays refused while only the workload's own replicas are placed. */
export const SELF_MONOTONE_RULES = RELATION_RULES.filter((rule) => rule.curedByPlacing !== "any");

/** Partners move one at a time, so these relations need to hold only after the last move. */
export const PARTNER_RULES = RELATION_RULES.filter((rule) => rule.needsPartner);

/** These relations must hold after every single move. */
export const PER_MOVE_RULES = RELATION_RULES.filter((rule) => !rule.needsPartner);

/** Whether a replica of `other` can be why a relation refuses the request. */
export function mayObstruct(context: RuleContext, other: Definition): boolean {
  for (const rule of RELATION_RULES) if (rule.curedByEvicting?.(context, other)) return true;
  return false;
}

/** Whether evicting a replica of `other` can take away a partner that the workload must be with. */
export function needsPartner(definition: Definition, other: Definition): boolean {
  return PARTNER_RULES.some((rule) => rule.needsPartner?.(definition, other));
}

/** Whether one of the workload's replicas can change the verdict on a node other than its own. */
export function affectsOwnReplicas(definition: Definition): boolean {
  return RELATION_RULES.some((rule) => rule.affectsOwnReplicas(definition));
}

/** Whether two replicas that must leave these two nodes, which node rules refuse, have the same places to go. */
export function areAlikeSources(context: RuleContext, one: number, other: number): boolean {
  for (const rule of RELATION_RULES) if (rule.tellsApart(context, one, other)) return false;
  return true;
}

/** Whether it can matter which of the workload's replicas goes to which node, or in what order they are placed. */
export function isOrderSensitive({ spec, constraints, relations }: Definition): boolean {
  if (constraints.variesByReplica) return true;
  const hasEntries = (field: keyof Workload): boolean => Array.isArray(spec[field]) && spec[field].length > 0;
  return !!relations && RELATION_RULES.some((rule) => rule.curedByPlacing === "any" && rule.fields.some(hasEntries));
}

/** Returns the topologies in which each domain can hold only one of the workload's replicas, each once. */
export function exclusiveTopologies(definition: Definition): string[] {
  if (!definition.relations) return [];
  return [...new Set(RELATION_RULES.flatMap((rule) => rule.exclusiveTopologies?.(definition) ?? []))];
}

/** Returns the node labels that the request's relations read, each once. */
export function topologiesOf(context: RuleContext): string[] {
  return [...new Set(RELATION_RULES.flatMap((rule) => rule.topologies(context)))];
}

/** Whether the workload asks for particular nodes, and so has fewer places to go than most. */
export function isSelective({ relations, spec, parts, constraints }: Definition): boolean {
  if (relations || spec.pools || parts[0].equipmentKey) return true;
  if (constraints.commonKey === "" && !spec.volumes) return false;
  const isStated = (field: keyof Workload): boolean => spec[field] !== undefined;
  return NODE_RULES.some((rule) => rule.isSelective?.(constraints) ?? rule.fields.some(isStated));
}

/** Whether the workload itself asks for some nodes over others, whatever runs on them. */
export function statesPreference({ constraints }: Definition): boolean {
  return NODE_RULES.some((rule) => rule.statesPreference?.(constraints));
}

// How a rule says what would get a request past it. `planner/explain/fixes` combines these, and tries each proposal.
import type { Inventory } from "../inventory/inventory.js";
import { has, type Mask } from "../inventory/mask.js";
import type { TierEntry } from "../model/catalog.js";
import { Definition } from "../model/definition.js";
import type { PlanOptions } from "../model/options.js";
import type { Workload } from "../model/types.js";
import type { Allowance } from "./quota-usage.js";
import { nodesPassing, type Rule, type RuleContext } from "./rule.js";

/** A workload, its options and its fleet, with some remedies applied. */
export interface WhatIf {
  readonly spec: Workload;
  readonly options: PlanOptions;
  /** The slots of the nodes that are taken to be ready. */
  readonly uncordoned?: readonly number[];
  /** These make further changes to the fleet, which the caller undoes. */
  readonly edits?: readonly ((inventory: Inventory) => void)[];
  /** These allowances of quotas are higher by so many units. */
  readonly raisedQuotas?: readonly { readonly allowance: Allowance; readonly by: number }[];
  /** This tier may have `by` more nodes than its `maxNodes`. */
  readonly raised?: { readonly tier: TierEntry; readonly by: number };
}

/** One change that a user could make. Its methods are given the nodes that the change is meant to open. */
export interface Remedy {
  /** The topic names what is changed. One fix on each topic is enough. */
  readonly topic: string;
  /** The cost says how much is given up, where 1 is about the whole of one thing that the workload asks for. */
  readonly cost: number;
  text(slots: readonly number[]): string;
  /** Where the text gives a difference, this says the same with the value to write. */
  readonly setting?: string;
  apply(whatIf: WhatIf, slots: readonly number[]): WhatIf;
}

/** A fix that takes several remedies names them in this order. */
export const OBSTACLE_KINDS = [
  "incurable",
  "call-option",
  "pool",
  "node-property",
  "tier-limit",
  "selector",
  "hard-entry",
  "claim",
  "whole-field",
  "shortage",
] as const;

/** One thing that blocks some nodes. */
export interface Obstacle {
  readonly kind: (typeof OBSTACLE_KINDS)[number];
  /** Returns what it takes to get past on this node: no remedies if it passes, and undefined if nothing would help. */
  remediesAt(slot: number): readonly Remedy[] | undefined;
  /** If this is given, the nodes in it need no remedy, and so need not be asked. */
  readonly passing?: Mask;
  /** This remedy lifts the obstacle from all nodes at once. It is also tried for gangs, which no one node explains. */
  readonly waiver?: Remedy;
}

export const NO_REMEDIES: readonly Remedy[] = [];

/** Makes a remedy that replaces some of the workload's fields. */
export function editWorkload(
  { topic, cost, text, setting }: { topic: string; cost: number; text: string; setting?: string },
  fields: (spec: Workload) => Partial<Workload>,
): Remedy {
  return {
    topic,
    cost,
    text: () => text,
    setting,
    apply: (whatIf) => ({ ...whatIf, spec: { ...whatIf.spec, ...fields(whatIf.spec) } }),
  };
}

/** Makes an obstacle that blocks every node outside the mask. Without a remedy, nothing gets past it. */
export function blockedOutside(passing: Mask, kind: Obstacle["kind"] = "incurable", remedy?: Remedy): Obstacle {
  const remedies = remedy && [remedy];
  return { kind, passing, remediesAt: (slot) => (has(passing, slot) ? NO_REMEDIES : remedies) };
}

/** Returns the context of a workload that states only these fields, and that no running workload repels. */
export function statingOnly(context: RuleContext, fields: Partial<Workload>): RuleContext {
  const definition = new Definition({ id: context.definition.id, ...fields });
  return { ...context, definition, constraints: definition.constraints.of(context.replica), repelledBy: [] };
}

/** Makes an obstacle of what the rule refuses in this context, which one remedy lifts from every node. */
export function waivable(rule: Rule, context: RuleContext, kind: Obstacle["kind"], waiver: Remedy): Obstacle {
  return { ...blockedOutside(nodesPassing(rule, context), kind, waiver), waiver };
}

/** Offers to drop one of the rule's fields, if the workload states it. */
export function dropField(rule: Rule, context: RuleContext, field: keyof Workload): Obstacle[] {
  const value = context.definition.spec[field];
  if (value === undefined) return [];
  const drop = editWorkload({ topic: field, cost: 0.8, text: `drop ${field}` }, () => ({ [field]: undefined }));
  return [waivable(rule, statingOnly(context, { [field]: value }), "whole-field", drop)];
}

/** The fields whose entries can be hard or soft. */
type SoftenableField = {
  [Name in keyof Workload]-?: NonNullable<Workload[Name]> extends readonly (infer Entry)[]
    ? "hard" extends keyof Entry
      ? Name
      : never
    : never;
}[keyof Workload];

/** Offers to make each hard entry of a field a preference. */
export function softenEntries(
  rule: Rule,
  context: RuleContext,
  { field, hardByDefault }: { field: SoftenableField; hardByDefault: boolean },
): Obstacle[] {
  const { spec } = context.definition;
  const entriesOf = (workload: Workload): readonly { hard?: boolean }[] => (workload[field] ?? []) as [];
  return entriesOf(spec).flatMap((entry, index) => {
    if (!(entry.hard ?? hardByDefault)) return [];
    const topic = `${field}[${index}]`;
    const soften = editWorkload({ topic, cost: 0.9, text: `make ${topic} a preference (hard: false)` }, (now) => ({
      [field]: entriesOf(now).map((each, position) => (position === index ? { ...each, hard: false } : each)),
    }));
    return waivable(rule, statingOnly(context, { ...spec, [field]: [entry] }), "hard-entry", soften);
  });
}

const MAX_NAMED = 3;

/** Names the first few nodes, as in "a, b, c and 4 more". */
export function nameNodes({ nodes }: Inventory, slots: readonly number[]): string {
  const names = slots.slice(0, MAX_NAMED).map((slot) => nodes.ids[slot]);
  return names.join(", ") + (slots.length > MAX_NAMED ? ` and ${slots.length - MAX_NAMED} more` : "");
}

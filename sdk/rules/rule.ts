// What a rule declares about itself. Callers ask `index.ts` for the rules that have a property, and never name one.
import type { Inventory } from "../inventory/inventory.js";
import { intersect, type Mask, subtract } from "../inventory/mask.js";
import type { ActiveWorkload } from "../inventory/running.js";
import type { TierEntry } from "../model/catalog.js";
import type { ConstraintField, Constraints, RelationTerm } from "../model/constraints.js";
import type { Definition, Part } from "../model/definition.js";
import type { NodeReason } from "../model/results.js";
import type { Workload } from "../model/types.js";
import type { FieldWith } from "../model/workload-fields.js";
import type { Obstacle } from "./remedy.js";
import type { RuleCache } from "./rule-cache.js";

/** The request must stay in one domain of a topology. Until that domain is chosen, any node with the label will do. */
export interface Confinement {
  readonly topology: string;
  readonly value: string | undefined;
}

/** What a node rule may read. `Request.suitabilityKey` covers all of it but the inventory. */
export interface NodeContext<Field extends ConstraintField = ConstraintField> {
  readonly inventory: Inventory;
  readonly constraints: Constraints<Field>;
  readonly part: Pick<Part, "capabilities" | "selectors">;
  /** The ids of the nodes that the call's `exclude` option names. */
  readonly excluded: readonly string[];
}

/** All that is known about one request and its fleet. */
export interface RuleContext extends NodeContext {
  readonly cache: RuleCache;
  readonly definition: Definition;
  readonly replica: number;
  readonly part: Part;
  /** The tiers of the workload's pools, in cascade order. */
  readonly tiers: readonly TierEntry[];
  readonly confinements: readonly Confinement[];
  /** The `apart` terms of running workloads that select this one. */
  readonly repelledBy: readonly RelationTerm[];
}

/** A set of nodes that rank higher than the rest by `weight`, or lower if it is negative. */
export interface RankTerm {
  readonly weight: number;
  /** Clears the nodes that rank lower: those outside the set, or those in it if the weight is negative. */
  keepHigher(candidates: Mask): void;
}

export const NO_TERMS: readonly RankTerm[] = [];

/** Most requests have one term at most, and then no list is copied. */
export function joinTerms(first: readonly RankTerm[], second: readonly RankTerm[]): readonly RankTerm[] {
  if (first.length === 0) return second;
  return second.length === 0 ? first : [...first, ...second];
}

/** Makes a term from a function that sets the bits of its nodes in an empty mask. */
export function rankTerm({ index }: Inventory, weight: number, setBits: (mask: Mask) => void): RankTerm {
  return {
    weight,
    keepHigher(candidates) {
      const nodes = index.borrowCopy(candidates).fill(0);
      setBits(nodes);
      (weight < 0 ? subtract : intersect)(candidates, nodes);
      index.giveBack(nodes);
    },
  };
}

/** Returns those of the candidates that are in the term's set, as a new mask. */
export function nodesIn(term: RankTerm, candidates: Mask): Mask {
  const higher = candidates.slice();
  term.keepHigher(higher);
  return term.weight < 0 ? subtract(candidates.slice(), higher) : higher;
}

/** A hard rule. Placing keeps the nodes that `narrow` leaves, and explaining gives `reason` for those that it clears. */
export interface Rule<Context = RuleContext, Field extends keyof Workload = keyof Workload> {
  readonly reason: NodeReason;
  /** The reason in words, as the command and the playground show it. Rules that share a reason share its wording. */
  readonly wording: string;
  /** The fields by which the rule refuses nodes. When one is redeclared, the running replicas are checked again. */
  readonly fields: readonly Field[];
  /** The fields that only `preferences` reads. */
  readonly softFields?: readonly Field[];
  /** Clears the nodes that break the rule. */
  readonly narrow: (context: Context, candidates: Mask) => void;
  /** Splits what `narrow` asks for into things that have names, so that a reason can say which is missing. */
  readonly requirements?: (context: Context) => { name: string; metBy: Mask }[];
  /** Returns what the rule's soft form adds to the `preference` rank. */
  readonly preferences?: (context: Context) => readonly RankTerm[];
  /** Returns the ways in which the rule blocks nodes, with the changes that would get past it. */
  readonly obstacles: (context: RuleContext) => Obstacle[];
}

interface NodeRuleProperties<Field extends ConstraintField> {
  /** If true, the rule only keeps newcomers off: a replica may stay on a node that was refused before, too. */
  readonly admissionOnly?: boolean;
  /** Whether the constraints leave the workload few nodes. By default they do if any of `fields` is stated. */
  readonly isSelective?: (constraints: Constraints<Field>) => boolean;
  /** Whether the workload itself asks for some nodes over others. */
  readonly statesPreference?: (constraints: Constraints<Field>) => boolean;
  /** Whether one node's rank can change when another node does. Its verdict never may. */
  readonly ranksByOtherNodes?: (constraints: Constraints<Field>) => boolean;
}

/** A rule that reads only the node. Its result is cached until a node changes, and no eviction can cure it. */
export interface NodeRule<Field extends FieldWith<"node" | "intent"> = never>
  extends Rule<NodeContext<Field & ConstraintField>, Field>,
    NodeRuleProperties<Field & ConstraintField> {
  readonly scope: "node";
}

/** A node rule whose fields may differ between replicas. Its context holds what they say of the one in question. */
export interface ReplicaRule<Field extends FieldWith<"replica">>
  extends Rule<NodeContext<Field>, Field>,
    NodeRuleProperties<Field> {
  readonly scope: "replica";
}

/** A rule of either of the two scopes above, as its callers see it. */
export interface AnyNodeRule extends Rule, NodeRuleProperties<ConstraintField> {
  readonly scope: "node" | "replica";
}

type RelationField = FieldWith<"relation" | "replica" | "identity" | "admission">;

/** A rule that depends on what is running. It is evaluated anew for each request. */
export interface RelationRule<Field extends RelationField = RelationField> extends Rule<RuleContext, Field> {
  readonly scope: "relation";
  /** Whose further replicas can open a node that the rule refuses now. "any" includes the workload's own. */
  readonly curedByPlacing: "none" | "others" | "any";
  /** Whether a replica of `other` can be why the rule refuses a node. Without this, no eviction cures the rule. */
  readonly curedByEvicting?: (context: RuleContext, other: Definition) => boolean;
  /** Whether each node's verdict on the request depends only on what runs there, and no eviction can make it a refusal. */
  readonly isLocal?: (context: RuleContext) => boolean;
  /** Lists the running workloads for which `curedByEvicting` holds, and perhaps more. A rule that is always local needs none. */
  readonly obstructors?: (context: RuleContext) => Iterable<ActiveWorkload>[];
  /** Whether the workload needs a replica of `other` near it. A rule that has this may be broken between two moves. */
  readonly needsPartner?: (definition: Definition, other: Definition) => boolean;
  /** Whether one of the workload's replicas can change the verdict on a node other than its own. */
  readonly affectsOwnReplicas: (definition: Definition) => boolean;
  /** Returns the topologies in which each domain can hold only one of the workload's replicas. */
  readonly exclusiveTopologies?: (definition: Definition) => string[];
  /** Returns the node labels that the rule reads. It cannot tell apart two idle nodes that agree in them. */
  readonly topologies: (context: RuleContext) => string[];
  /**
   * Two of the workload's replicas run on these two nodes, which node rules refuse. This says whether a verdict on
   * another node can depend on which of the two replicas is taken away.
   */
  readonly tellsApart: (context: RuleContext, one: number, other: number) => boolean;
}

/** Makes both forms of a relation from what one term asks. A hard term refuses the nodes that a soft one ranks lower. */
export function termByTerm<Term extends { readonly hard: boolean }>(
  termsOf: (context: RuleContext) => readonly Term[],
  keepPassing: (context: RuleContext, term: Term, candidates: Mask) => void,
): Required<Pick<Rule, "narrow" | "preferences">> {
  const asPreference = (context: RuleContext, term: Term): RankTerm => ({
    weight: -1,
    keepHigher: (candidates) => keepPassing(context, term, candidates),
  });
  return {
    narrow(context, candidates) {
      for (const term of termsOf(context)) if (term.hard) keepPassing(context, term, candidates);
    },
    preferences(context) {
      let soft: RankTerm[] | undefined;
      for (const term of termsOf(context)) {
        if (term.hard) continue;
        if (soft) soft.push(asPreference(context, term));
        else soft = [asPreference(context, term)];
      }
      return soft ?? NO_TERMS;
    },
  };
}

/** Whether a hard term that looks only into a candidate's own domain can tell the replicas on two other nodes apart. */
export function separates({ index }: Inventory, { hard, topology }: RelationTerm, one: number, other: number): boolean {
  if (!hard) return false;
  const domains = index.byLabel(topology);
  return domains.domainAt(one) !== domains.domainAt(other) && !(domains.isAlone(one) && domains.isAlone(other));
}

/** Returns the nodes and offerings that pass one rule, as a new mask. */
export function nodesPassing(rule: Pick<Rule, "narrow">, context: RuleContext): Mask {
  const mask = context.inventory.index.inUse.slice();
  rule.narrow(context, mask);
  return mask;
}

/** Wraps a node rule's compiler, so that it runs once for all the workloads that share their constraints. */
export function compiledOnce<Field extends ConstraintField, Compiled extends object>(
  compile: (constraints: Constraints<Field>) => Compiled,
): (constraints: Constraints<Field>) => Compiled {
  const known = new WeakMap<Constraints<Field>, Compiled>();
  return (constraints) => {
    let compiled = known.get(constraints);
    if (!compiled) {
      compiled = compile(constraints);
      known.set(constraints, compiled);
    }
    return compiled;
  };
}

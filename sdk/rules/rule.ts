import type { Inventory } from "../inventory/inventory.js";
import type { Mask } from "../inventory/mask.js";
import type { TierEntry } from "../model/catalog.js";
import type { RelationTerm } from "../model/constraints.js";
import type { Definition, Part } from "../model/definition.js";
import type { NodeReason } from "../model/results.js";
import type { Workload } from "../model/types.js";
import type { RuleCache } from "./rule-cache.js";

/** A topology that the subject must share with others. With no value yet, any node that has the label will do. */
export interface Confinement {
  readonly topology: string;
  readonly value: string | undefined;
}

/** What is being placed, and in which fleet. */
export interface Subject {
  readonly inventory: Inventory;
  readonly cache: RuleCache;
  readonly definition: Definition;
  readonly part: Part;
  /** The tiers of its pools, in cascade order. */
  readonly tiers: readonly TierEntry[];
  readonly excluded: readonly string[];
  readonly confinements: readonly Confinement[];
  /** The `apart` terms of running workloads that match it. */
  readonly repelledBy: readonly RelationTerm[];
}

/** Nodes that rank higher, or with a negative weight lower, than the rest. */
export interface Bonus {
  readonly weight: number;
  /** Sets their bits in an empty mask. */
  setBits(mask: Mask): void;
}

/** A hard rule. Placing keeps what `narrow` leaves; explaining gives `reason` for what it removes. */
export interface Rule {
  readonly reason: NodeReason;
  /** The workload's fields that it reads: when one changes, running replicas are checked again. */
  readonly fields: readonly (keyof Workload)[];
  narrow(subject: Subject, candidates: Mask): void;
  /** What its soft form adds to a node's preference. */
  preferences?(subject: Subject): Bonus[];
}

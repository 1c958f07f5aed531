// Where a workload may go: by the node alone (its constraints), and by what else runs (its relations).
import type { ProfileRule } from "./intent/profile.js";
import { resolutionOf } from "./intent/profiles.js";
import { Interner } from "./interner.js";
import { compileSelector, type Matcher } from "./selector.js";
import type { Relation, Workload } from "./types.js";
import { FieldSet, type FieldWith } from "./workload-fields.js";

export type ConstraintField = FieldWith<"node" | "replica">;

/** All that node rules may know of a workload. The key covers all of it, so their results can be cached by the key. */
export interface Constraints<Field extends ConstraintField = ConstraintField> {
  readonly key: string;
  readonly fields: Pick<Workload, Field>;
  /** The selectors that the workload's intent adds. */
  readonly fromIntent: Pick<ProfileRule, "require" | "prefer">;
  /** Whether replicas with different numbers may suit different nodes, and so cannot stand in for each other. */
  readonly variesByReplica: boolean;
}

const CONSTRAINT_FIELDS = new FieldSet("node", "replica");
const REPLICA_FIELDS = new FieldSet("replica");
const UNCONSTRAINED: Constraints = { key: "", fields: {}, fromIntent: {}, variesByReplica: false };

const interned = new Interner<Constraints>(8192);

/** Workloads that spell their constraints alike share one object. */
export function constraintsOf(spec: Workload): Constraints {
  const stated = CONSTRAINT_FIELDS.statedIn(spec);
  const profileRule = resolutionOf(spec)?.rule;
  if (!stated && !profileRule) return UNCONSTRAINED;
  return interned.get([stated, profileRule?.require, profileRule?.prefer], () => {
    const fields = CONSTRAINT_FIELDS.pick(spec);
    const fromIntent = { require: profileRule?.require, prefer: profileRule?.prefer };
    const variesByReplica = REPLICA_FIELDS.statedIn(spec) !== undefined;
    return { key: JSON.stringify([fields, fromIntent]), fields, fromIntent, variesByReplica };
  });
}

/** One entry of `with` or `apart`. */
export interface RelationTerm {
  /** Terms that say the same have the same key, whichever workload states them. */
  readonly key: string;
  readonly workloads: Matcher;
  readonly topology: string;
  readonly hard: boolean;
}

export interface SpreadTerm {
  /** The workloads that are counted. If it is undefined, the workload's own replicas are. */
  readonly workloads: Matcher | undefined;
  readonly topology: string;
  readonly hard: boolean;
  readonly maxSkew: number;
  readonly minDomains: number;
  readonly honorsSelectors: boolean;
  readonly honorsTaints: boolean;
}

export interface PortClaim {
  /** The number and the protocol, such as `80/TCP`. */
  readonly port: string;
  /** If it is undefined, the port is claimed on every address. */
  readonly address: string | undefined;
}

/** The compiled relation fields. They are compiled here because the inventory indexes running workloads by them. */
export interface Relations extends Record<FieldWith<"relation" | "soft-relation">, readonly unknown[]> {
  readonly with: readonly RelationTerm[];
  readonly apart: readonly RelationTerm[];
  readonly spread: readonly SpreadTerm[];
  readonly ports: readonly PortClaim[];
  readonly resilience: readonly string[];
}

function relationTermOf({ workloads, topology = "node", hard = true }: Relation): RelationTerm {
  const matcher = compileSelector(workloads);
  return { key: `${hard}${matcher.key}${topology}`, workloads: matcher, topology, hard };
}

export const RELATION_FIELDS = new FieldSet("relation", "soft-relation");

/** Returns undefined if the workload has no relations. */
export function relationsOf(spec: Workload): Relations | undefined {
  if (!RELATION_FIELDS.statedIn(spec)?.some((value) => Array.isArray(value) && value.length > 0)) return undefined;
  const { with: partners, apart, spread, ports, resilience } = spec;
  return {
    with: (partners ?? []).map(relationTermOf),
    apart: (apart ?? []).map(relationTermOf),
    spread: (spread ?? []).map((term) => ({
      workloads: term.workloads && compileSelector(term.workloads),
      topology: term.topology,
      hard: term.hard ?? true,
      maxSkew: term.maxSkew ?? 1,
      minDomains: term.minDomains ?? 1,
      honorsSelectors: term.nodeAffinityPolicy !== "Ignore",
      honorsTaints: term.nodeTaintsPolicy === "Honor",
    })),
    ports: (ports ?? []).map(({ port, protocol = "TCP", address }) => ({
      port: `${port}/${protocol}`,
      address: address === "0.0.0.0" || address === "" ? undefined : address,
    })),
    resilience: [...new Set(resilience)],
  };
}

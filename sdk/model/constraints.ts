// Where a workload may go: by the node alone (its constraints), and by what else runs (its relations).
import { deepEqual } from "./deep-equal.js";
import type { ProfileRule } from "./intent/profile.js";
import { resolutionOf } from "./intent/profiles.js";
import { Interner } from "./interner.js";
import { compileSelector, type Matcher } from "./selector.js";
import type { Relation, Selector, Spread, Workload } from "./types.js";
import { type VolumeMount, type Volumes, volumesOf } from "./volumes.js";
import { FieldSet, type FieldWith } from "./workload-fields.js";

export type ConstraintField = FieldWith<"node" | "replica">;

/** All that node rules may know of a workload. The key covers all of it, so their results can be cached by the key. */
export interface Constraints<Field extends ConstraintField = ConstraintField> {
  readonly key: string;
  readonly fields: Pick<Workload, Field>;
  /** The selectors that the workload's intent adds. */
  readonly fromIntent: Pick<ProfileRule, "require" | "prefer">;
  /** This key leaves out the fields whose role is `replica`, so it is short, and the same for every replica. */
  readonly commonKey: string;
  /** Whether replicas with different numbers may suit different nodes, and so cannot stand in for each other. */
  readonly variesByReplica: boolean;
  /** Returns the constraints of one replica. Replicas that suit the same nodes get the same key. */
  of(replica: number): Constraints;
}

const NODE_FIELDS = new FieldSet("node");

function uniform({ key, commonKey, fields, fromIntent }: Omit<Constraints, "variesByReplica" | "of">): Constraints {
  const constraints = {
    key,
    commonKey,
    fields,
    fromIntent,
    variesByReplica: false,
    of: (): Constraints => constraints,
  };
  return constraints;
}

const UNCONSTRAINED = uniform({ key: "", commonKey: "", fields: {}, fromIntent: {} });

const interned = new Interner<Constraints>(8192);

function commonConstraintsOf(spec: Workload): Constraints {
  const stated = NODE_FIELDS.statedIn(spec);
  const profileRule = resolutionOf(spec)?.rule;
  if (!stated && !profileRule) return UNCONSTRAINED;
  return interned.get([stated, profileRule?.require, profileRule?.prefer], () => {
    const fields = NODE_FIELDS.pick(spec);
    const fromIntent = { require: profileRule?.require, prefer: profileRule?.prefer };
    const key = JSON.stringify([fields, fromIntent]);
    return uniform({ key, commonKey: key, fields, fromIntent });
  });
}

/** Of a replica's mounts, node rules see only which nodes can reach them. So all the replicas of one zone are alike. */
function withMounts(common: Constraints, mounts: readonly VolumeMount[]): Constraints {
  const volumes = mounts.flatMap(({ require }) => (require ? [{ require }] : []));
  if (volumes.length === 0) return common;
  return interned.get([common.key, volumes], () =>
    uniform({ ...common, key: common.key + JSON.stringify(volumes), fields: { ...common.fields, volumes } }),
  );
}

/** Workloads that spell their constraints alike share one object, and so do replicas. */
export function constraintsOf(spec: Workload): Constraints {
  const common = commonConstraintsOf(spec);
  const volumes = volumesOf(spec.volumes);
  if (!volumes) return common;
  const usual = withMounts(common, volumes.usual);
  let key: string | undefined;
  return {
    ...usual,
    // The key lists every replica's mounts, and most workloads are never asked for it.
    get key(): string {
      key ??= common.key + JSON.stringify(spec.volumes);
      return key;
    },
    variesByReplica: volumes.varyByReplica,
    of(replica: number): Constraints {
      const mounts = volumes.mountsOf(replica);
      return mounts === volumes.usual ? usual : withMounts(common, mounts);
    },
  };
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
  /** A node must have these labels to be spread over. A hard term needs the topologies of all the hard terms. */
  readonly labels: readonly string[];
  /** Terms with the same key spread over the same nodes, given the same constraints and tiers. */
  readonly nodesKey: string;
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
  /** Whether any entry of `with`, `apart` or `spread` is soft. */
  readonly hasSoftTerms: boolean;
  /** This is undefined unless some volume's verdict on a node depends on what is running. */
  readonly volumes: Volumes | undefined;
}

let lastCompiled: { readonly selector: Selector; readonly matcher: Matcher } | undefined;

/** A workload's terms mostly select the same workloads, so a selector that repeats the last one shares its matcher. */
function matcherOf(selector: Selector): Matcher {
  if (!lastCompiled || !deepEqual(selector, lastCompiled.selector))
    lastCompiled = { selector, matcher: compileSelector(selector) };
  return lastCompiled.matcher;
}

const spreadNodes = new Interner<Pick<SpreadTerm, "labels" | "nodesKey">>(256);

const isHard = ({ hard }: Spread): boolean => hard ?? true;

function spreadTermOf(term: Spread, _: number, all: readonly Spread[]): SpreadTerm {
  const { workloads, topology, maxSkew = 1, minDomains = 1 } = term;
  const hard = isHard(term);
  const honorsSelectors = term.nodeAffinityPolicy !== "Ignore";
  const honorsTaints = term.nodeTaintsPolicy === "Honor";
  const needed = hard ? all.filter(isHard).map((each) => each.topology) : [topology];
  const stated = [topology, needed, honorsSelectors, honorsTaints];
  const { labels, nodesKey } = spreadNodes.get(stated, () => ({
    labels: needed,
    nodesKey: `spread${JSON.stringify(stated)}`,
  }));
  const matcher = workloads && matcherOf(workloads);
  return { workloads: matcher, topology, hard, maxSkew, minDomains, honorsSelectors, honorsTaints, labels, nodesKey };
}

function relationTermOf({ workloads, topology = "node", hard = true }: Relation): RelationTerm {
  const matcher = matcherOf(workloads);
  return { key: `${hard}${matcher.key}${topology}`, workloads: matcher, topology, hard };
}

function portClaimOf({ port, protocol = "TCP", address }: NonNullable<Workload["ports"]>[number]): PortClaim {
  return { port: `${port}/${protocol}`, address: address === "0.0.0.0" || address === "" ? undefined : address };
}

const NONE: readonly never[] = [];

export const RELATION_FIELDS = new FieldSet("relation", "soft-relation");

/** Returns undefined if the workload has no relations. */
export function relationsOf(spec: Workload): Relations | undefined {
  const stated = volumesOf(spec.volumes);
  const volumes = stated?.areRelated ? stated : undefined;
  const hasEntries = RELATION_FIELDS.statedIn(spec)?.some((value) => Array.isArray(value) && value.length > 0);
  if (!hasEntries && !volumes) return undefined;
  const { with: partners, apart, spread, ports, resilience } = spec;
  return {
    with: partners?.map(relationTermOf) ?? NONE,
    apart: apart?.map(relationTermOf) ?? NONE,
    spread: spread?.map(spreadTermOf) ?? NONE,
    ports: ports?.map(portClaimOf) ?? NONE,
    resilience: resilience ? [...new Set(resilience)] : NONE,
    hasSoftTerms: [partners, apart, spread].some((terms) => terms?.some(({ hard }) => hard === false)),
    volumes,
  };
}

// A workload as the solver holds it: validated, with exact amounts and compiled selectors. It is immutable.

import { ANY_DOMAIN } from "./consistency.js";
import { type Constraints, constraintsOf, RELATION_FIELDS, type Relations, relationsOf } from "./constraints.js";
import { alignDemand, type Demand, demandOf, sumDemands, takenKey } from "./demand.js";
import { own } from "./dictionary.js";
import { combine, hashData, hashText } from "./hash.js";
import { Interner } from "./interner.js";
import { matches } from "./selector.js";
import type { Gang, Needs, TaskSpec, Workload } from "./types.js";
import { REVISION } from "./well-known-labels.js";
import { FieldSet } from "./workload-fields.js";

/** The tasks of a replica that go on one node, and what they need of it together. */
export interface Part {
  /** The tasks are given by their positions in `Definition.tasks`. */
  readonly tasks: readonly number[];
  readonly demand: Demand;
  readonly capabilities: readonly string[];
  readonly selectors: readonly TaskSelectors[];
  /** Parts that need the same capabilities and card models, and whose tasks select alike, have the same key. */
  readonly equipmentKey: string;
  /** This is the same part with `demand.onCards` as its demand, if there is one. */
  readonly onCards: Part | undefined;
}

/** The node rules that one task states for itself. */
export type TaskSelectors = Pick<TaskSpec, "name" | "require" | "avoid">;

export interface TaskDefinition {
  readonly name: string;
  readonly demand: Demand;
  readonly capabilities: readonly string[];
  /** This is empty unless the task has node rules of its own. */
  readonly selectors: readonly TaskSelectors[];
}

const NONE: readonly never[] = [];
const ONLY_TASK: readonly number[] = [0];

function taskOf({ name, require, avoid }: TaskSelectors, needs: Needs, { numa }: Workload): TaskDefinition {
  const capabilities = needs.capabilities?.length ? [...new Set(needs.capabilities)].sort() : NONE;
  const selectors = require || avoid ? [{ name, require, avoid }] : NONE;
  return { name, demand: alignDemand(demandOf(needs), numa), capabilities, selectors };
}

function partOf(tasks: readonly number[], { demand, capabilities, selectors }: Omit<TaskDefinition, "name">): Part {
  const models = demand.cards.length > 0 ? demand.cards[0].models : undefined;
  const hardwareKey =
    capabilities.length > 0 || models ? JSON.stringify([capabilities, models, demand.onCards?.cards.length]) : "";
  const equipmentKey = selectors.length > 0 ? hardwareKey + JSON.stringify(selectors) : hardwareKey;
  const onCards = demand.onCards && partOf(tasks, { demand: demand.onCards, capabilities, selectors });
  return { tasks, demand, capabilities, selectors, equipmentKey, onCards };
}

function partsOf(tasks: readonly TaskDefinition[], { together = "node", numa }: Workload): Part[] {
  if (tasks.length === 1) return [partOf(ONLY_TASK, tasks[0])];
  if (together !== "node") return tasks.map((task, index) => partOf([index], task));
  const capabilities = [...new Set(tasks.flatMap((task) => task.capabilities))].sort();
  const demand = alignDemand(sumDemands(tasks.map((task) => task.demand)), numa);
  return [partOf([...tasks.keys()], { demand, capabilities, selectors: tasks.flatMap((task) => task.selectors) })];
}

/** A workload's needs, compiled. The pods of a batch share a few of these. */
interface CompiledNeeds {
  readonly tasks: readonly TaskDefinition[];
  readonly parts: readonly Part[];
  hash: number | undefined;
}

const interned = new Interner<CompiledNeeds>(8192);

const NEEDS_FIELDS = new FieldSet("needs");
const CONSTRAINT_SOURCES = new FieldSet("node", "replica", "intent");
const RELATION_SOURCES = new FieldSet("relation", "soft-relation", "replica");
const POOL_FIELDS = new FieldSet("pools");
const ADMISSION_FIELDS = new FieldSet("admission");

function compileNeeds(spec: Workload): CompiledNeeds {
  return interned.get(NEEDS_FIELDS.statedIn(spec) ?? NONE, () => {
    const tasks = spec.tasks?.map((task) => taskOf(task, task, spec)) ?? [taskOf({ name: "main" }, spec, spec)];
    return { tasks, parts: partsOf(tasks, spec), hash: undefined };
  });
}

/** Hashes the fields other than the id and the needs. */
function hashFields(spec: Workload): number {
  let hash = 0;
  for (const key of Object.keys(spec) as (keyof Workload)[]) {
    if (key === "id" || NEEDS_FIELDS.has(key) || (key === "replicas" && spec.replicas === 1)) continue;
    hash = (hash + combine(hashText(key), hashData(spec[key]))) | 0;
  }
  return hash;
}

export class Definition {
  readonly spec: Workload;
  /** The key under which its replicas run. It is `spec.id`, except in a what-if copy of a workload. */
  readonly id: string;
  readonly tasks: readonly TaskDefinition[];
  /** There is one part, unless a replica's tasks may be on different nodes. */
  readonly parts: readonly Part[];
  /** Whether it declares `replicas: all`, which runs one replica on each node. */
  readonly perNode: boolean;
  /** The declared number of replicas. A per-node workload counts as one, which is the fewest that it needs. */
  readonly replicas: number;
  readonly together: string;
  readonly priority: number;
  readonly constraints: Constraints;
  readonly relations: Relations | undefined;
  private readonly compiled: CompiledNeeds;
  /** Definitions that differ only in their ids and needs share this. */
  private readonly fieldsDigest: { hash: number | undefined };
  private knownHash: number | undefined = undefined;

  /**
   * `spec` must be a validated copy, which the user can no longer change. Given a `model` whose spec differs only in its
   * id and in the `changed` fields, it takes over what was compiled from the others.
   */
  constructor(spec: Workload, id: string = spec.id, model?: Definition, changed: readonly string[] = NONE) {
    this.spec = spec;
    this.id = id;
    this.fieldsDigest = model && NEEDS_FIELDS.hasAll(changed) ? model.fieldsDigest : { hash: undefined };
    this.compiled = model && !NEEDS_FIELDS.hasAny(changed) ? model.compiled : compileNeeds(spec);
    this.tasks = this.compiled.tasks;
    this.parts = this.compiled.parts;
    this.perNode = spec.replicas === "all";
    this.replicas = typeof spec.replicas === "number" ? spec.replicas : 1;
    this.together = spec.together ?? "node";
    this.priority = spec.priority ?? 0;
    this.constraints = model && !CONSTRAINT_SOURCES.hasAny(changed) ? model.constraints : constraintsOf(spec);
    this.relations = model && !RELATION_SOURCES.hasAny(changed) ? model.relations : relationsOf(spec);
  }

  get pinned(): boolean {
    return this.spec.migrate === "never";
  }

  /** The fewest replicas with which a gang may run. It is 0 for any other workload. */
  get gangSize(): number {
    const { gang } = this.spec;
    if (!gang) return 0;
    return (gang === true ? undefined : gang.min) ?? this.replicas;
  }

  /** The whole gang must share one value of this label. */
  get gangTopology(): string | undefined {
    const topology = this.statedGangTopology;
    if (typeof topology !== "object") return topology;
    return topology.at(-1) === ANY_DOMAIN ? undefined : topology.at(-1);
  }

  /** The gang uses as few values of these labels as it can. They come narrowest first, and only a list states any. */
  get gangLevels(): readonly string[] {
    const topology = this.statedGangTopology;
    return typeof topology === "object" ? topology.filter((level) => level !== ANY_DOMAIN) : NONE;
  }

  /** These are all the labels that the gang's topology names, in either form. */
  get gangLabels(): readonly string[] {
    const topology = this.statedGangTopology;
    return typeof topology === "string" ? [topology] : this.gangLevels;
  }

  private get statedGangTopology(): Gang["topology"] {
    return typeof this.spec.gang === "object" ? this.spec.gang.topology : undefined;
  }

  label(key: string): string | undefined {
    if (key === "workload") return this.spec.id;
    const value = this.spec.labels && own(this.spec.labels, key);
    if (value !== undefined) return String(value);
    return key === REVISION ? this.spec.id : undefined;
  }

  /** These are the keys for which `label` has a value. One may be listed twice. */
  get labelKeys(): string[] {
    return ["workload", REVISION, ...Object.keys(this.spec.labels ?? {})];
  }

  /** Returns a copy with some fields changed. They must be valid, and leave the needs as they are. */
  revised(changes: Partial<Workload>, id: string = this.id): Definition {
    return new Definition({ ...this.spec, ...changes }, id);
  }

  /**
   * Workloads have the same key if they agree in all but their needs, constraints and pools, which a request's own key
   * covers. Of a workload's id and labels, the key holds only whether its own relations select it. The relations of
   * other workloads may still tell two apart, so a caller must check `Request.repelledBy`.
   */
  get admissionKey(): string {
    const { spec, relations } = this;
    const key = `${ADMISSION_FIELDS.keyOf(spec)}${this.perNode}${this.parts.length > 1 ? JSON.stringify(this.together) : ""}`;
    if (!relations) return key;
    const selectsItself = [...relations.with, ...relations.apart, ...relations.spread].map(
      ({ workloads }) => workloads !== undefined && matches(workloads, (label) => this.label(label)),
    );
    return `${key}${RELATION_FIELDS.keyOf(spec)}${selectsItself}`;
  }

  /** If two workloads have this key and neither is running or repelled, the same replicas of each fit the same nodes. */
  get fitKey(): string {
    let key = `${this.admissionKey}\0${POOL_FIELDS.keyOf(this.spec)}${this.constraints.key}`;
    for (const { demand, equipmentKey } of this.parts) key += `\0${demand.key}${equipmentKey}`;
    return key;
  }

  /** Whether a replica of this workload takes exactly what a replica of the other does. */
  hasSameNeeds(other: Definition): boolean {
    const describe = ({ tasks, together }: Definition): string =>
      JSON.stringify([
        tasks
          .map(({ name, demand, capabilities, selectors }) => [name, takenKey(demand), capabilities, selectors])
          .sort(),
        tasks.length > 1 && together,
      ]);
    return this.compiled === other.compiled || describe(this) === describe(other);
  }

  /** The hash covers every field, and the needs by value. It enters a plan's `basis`, so it must never change. */
  get hash(): number {
    if (this.knownHash !== undefined) return this.knownHash;
    this.compiled.hash ??= hashData([
      this.tasks.map(({ name, demand, capabilities }) => [name, demand.key, capabilities]),
      this.tasks.length > 1 && this.together,
      ...(this.spec.tasks ?? []).flatMap(({ name, require, avoid, command, image, env }) =>
        require || avoid || command || image || env ? [{ name, require, avoid, command, image, env }] : [],
      ),
    ]);
    this.fieldsDigest.hash ??= hashFields(this.spec);
    this.knownHash = (combine(hashText(this.id), this.compiled.hash) + this.fieldsDigest.hash) | 0;
    return this.knownHash;
  }
}

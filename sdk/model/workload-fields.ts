// What each field of a workload can change about its placement. Every key that says "these two workloads are alike"
// derives from this one record, so a new field does not compile until it has a role, and then no key can miss it.
import type { Workload } from "./types.js";

export type FieldRole =
  /** The field says what a replica takes from its nodes. It is compiled into `Definition.tasks` and `parts`. */
  | "needs"
  /** A node rule reads the field. Whether a node passes depends on nothing but the field and the node. */
  | "node"
  /** The field may say something else of each replica. Node rules and relation rules read what it says of one. */
  | "replica"
  /** A profile turns the field into selectors and needs, and those enter the keys in its place. */
  | "intent"
  /** A relation rule reads the field, so the answer depends on what is running. */
  | "relation"
  /** The field ranks nodes by what is running, and never refuses one. */
  | "soft-relation"
  /** The field chooses the tiers that are tried. */
  | "pools"
  /** The field decides whether the workload is admitted, whether it starts as a whole, or whom it may preempt. */
  | "admission"
  /** Relations select workloads by the field. */
  | "identity"
  /** The field never changes whether one more replica fits, though it may change where, when or how many run. */
  | "neutral";

export const WORKLOAD_FIELDS = {
  id: "identity",
  labels: "identity",
  resources: "needs",
  optionalResources: "needs",
  capabilities: "needs",
  gpu: "needs",
  tasks: "needs",
  together: "needs",
  numa: "needs",
  require: "node",
  avoid: "node",
  prefer: "node",
  locality: "node",
  tolerations: "node",
  volumes: "replica",
  intent: "intent",
  ports: "relation",
  with: "relation",
  apart: "relation",
  spread: "relation",
  resilience: "soft-relation",
  pools: "pools",
  gang: "admission",
  daemon: "admission",
  priority: "admission",
  preempt: "admission",
  charges: "admission",
  rejected: "admission",
  replicas: "neutral",
  autoscale: "neutral",
  revision: "neutral",
  rollout: "neutral",
  policy: "neutral",
  migrate: "neutral",
  protection: "neutral",
  start: "neutral",
  duration: "neutral",
  account: "neutral",
  command: "neutral",
  image: "neutral",
  env: "neutral",
  retries: "neutral",
  annotations: "neutral",
} as const satisfies Record<keyof Workload, FieldRole>;

/** The names of the fields that have one of these roles. */
export type FieldWith<Role extends FieldRole> = {
  [Name in keyof Workload]-?: (typeof WORKLOAD_FIELDS)[Name] extends Role ? Name : never;
}[keyof Workload];

/** Stating one of these values says no more than leaving the field out. */
const DEFAULTS: Partial<Workload> = { gang: false, daemon: false, priority: 0, preempt: "allowed" };

/** The fields that have certain roles, and what a workload states in them. */
export class FieldSet<Role extends FieldRole> {
  private readonly names: ReadonlySet<string>;

  constructor(...roles: Role[]) {
    const entries = Object.entries(WORKLOAD_FIELDS).filter(([, role]) => roles.some((each) => each === role));
    this.names = new Set(entries.map(([name]) => name));
  }

  has(name: string): name is FieldWith<Role> {
    return this.names.has(name);
  }

  hasAny(names: readonly string[]): boolean {
    for (const name of names) if (this.has(name)) return true;
    return false;
  }

  hasAll(names: readonly string[]): boolean {
    for (const name of names) if (!this.has(name)) return false;
    return true;
  }

  /**
   * Returns the names and values that the workload states, alternating, or undefined if it states none. This runs for
   * every workload of a batch, so it walks the few keys that the workload has and not the many that it could have.
   */
  statedIn(spec: Workload): unknown[] | undefined {
    let stated: unknown[] | undefined;
    for (const name in spec) {
      if (!this.has(name) || spec[name] === undefined) continue;
      stated ??= [];
      stated.push(name, spec[name]);
    }
    return stated;
  }

  /** Returns a copy of the workload that has only these fields, in a fixed order and without default values. */
  pick(spec: Workload): Pick<Workload, FieldWith<Role>> {
    const names = [...this.names] as (keyof Workload)[];
    const stated = names.filter((name) => spec[name] !== undefined && spec[name] !== DEFAULTS[name]);
    return Object.fromEntries(stated.map((name) => [name, spec[name]])) as Pick<Workload, FieldWith<Role>>;
  }

  /** Returns a key that differs between workloads that differ in these fields. */
  keyOf(spec: Workload): string {
    return this.statedIn(spec) ? JSON.stringify(this.pick(spec)) : "{}";
  }
}

// Bin packing knows nothing of relations, so each becomes one of two simpler limits that keep it as the plan has it.

import { selects } from "../../inventory/label-index.js";
import type { Running } from "../../inventory/running.js";
import type { Definition } from "../../model/definition.js";
import type { Matcher } from "../../model/selector.js";
import { HOSTNAME } from "../../model/well-known-labels.js";

export interface RelationLimits {
  /** In these topologies the workload's items keep the domain that they have, so no count by domain changes. */
  readonly fixedTopologies: Set<string>;
  /** Its replicas never share a node with the replicas of these workloads. It may be one of them itself. */
  readonly conflicts: Set<Definition>;
}

const MAX_COMPARISONS = 2_000_000;

class LimitsBuilder {
  readonly limits = new Map<Definition, RelationLimits>();
  private readonly batch: readonly Definition[];
  private readonly related: readonly Definition[];

  constructor(batch: readonly Definition[], related: readonly Definition[]) {
    this.batch = batch;
    this.related = related;
    for (const definition of batch) this.limits.set(definition, { fixedTopologies: new Set(), conflicts: new Set() });
  }

  add(definition: Definition, running: Running): void {
    const { with: partners = [], apart = [], spread = [], ports = [], resilience = [] } = definition.relations ?? {};
    for (const { topology, workloads } of [...partners, ...spread]) {
      this.fix(topology, [definition, ...this.selectedBy(workloads)]);
    }
    for (const { topology, workloads } of apart) this.keepApart(definition, this.selectedBy(workloads), topology);
    for (const label of resilience) this.keepApart(definition, [definition], label);
    for (const { port } of ports) {
      const claimants = this.related.filter(({ relations }) => relations?.ports.some((other) => other.port === port));
      this.keepApart(definition, claimants, "node");
    }
    for (const { name, access, topology } of definition.relations?.volumes?.usual ?? []) {
      const shared = access === "one-node" ? "node" : topology;
      if (name !== undefined && shared !== undefined) this.fix(shared, [definition]);
    }
    // A hard `apart` of a running workload is in the mask of allowed nodes already. A soft one is not.
    for (const { topology, hard } of running.byApart.against(definition)) if (!hard) this.fix(topology, [definition]);
    for (const label of definition.gangLabels) this.fix(label, [definition]);
    if (definition.parts.length > 1 && definition.together !== "none") this.fix(definition.together, [definition]);
  }

  private selectedBy(matcher: Matcher | undefined): Definition[] {
    return matcher ? this.batch.filter((definition) => selects(matcher, definition)) : [];
  }

  private fix(topology: string, definitions: readonly Definition[]): void {
    for (const definition of definitions) this.limitsOf(definition).fixedTopologies.add(topology);
  }

  /** A conflict can only keep items off one node. For a wider topology, they keep their domains. */
  private keepApart(definition: Definition, others: readonly Definition[], topology: string): void {
    if (topology !== "node" && topology !== HOSTNAME) {
      this.fix(topology, [definition, ...others]);
      return;
    }
    for (const other of others) {
      this.limitsOf(definition).conflicts.add(other);
      this.limitsOf(other).conflicts.add(definition);
    }
  }

  private limitsOf(definition: Definition): RelationLimits {
    return this.limits.get(definition) as RelationLimits;
  }
}

/** Returns the limits of each workload in the batch, or undefined if it has too many relations to compare in pairs. */
export function relationLimitsOf(
  batch: readonly Definition[],
  running: Running,
): Map<Definition, RelationLimits> | undefined {
  const related = batch.filter(({ relations }) => relations);
  if (related.length * batch.length > MAX_COMPARISONS) return undefined;
  const builder = new LimitsBuilder(batch, related);
  for (const definition of batch) builder.add(definition, running);
  return builder.limits;
}

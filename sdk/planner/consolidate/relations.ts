// States the running workloads' relations as far as a bin packing can. A relation between single nodes becomes a term of
// the packing. A wider one holds each replica to the domain that it has, where the relation stays as true as it is today.
import type { Inventory } from "../../inventory/inventory.js";
import { slotsOf } from "../../inventory/mask.js";
import type { RelationTerm } from "../../model/constraints.js";
import type { Definition } from "../../model/definition.js";
import { isPerMachine } from "../../model/well-known-labels.js";
import { matching, ownReplicas, type Population } from "../../rules/population.js";
import type { NodeTerm } from "./packing.js";

export interface PackingRelations {
  readonly statedTerms: NodeTerm[];
  readonly selectingTerms: NodeTerm[];
  readonly fixedTopologies: Set<string>;
  /** A replica must share its node with a workload that each of these selects. */
  readonly partners: RelationTerm[];
}

export class RelationReader {
  private readonly inventory: Inventory;
  private readonly byWorkload = new Map<Definition, PackingRelations>();
  private readonly terms = new Map<string, NodeTerm>();
  private readonly labelsOnEveryNode = new Map<string, boolean>();
  private readonly fixedPopulations = new Set<string>();

  constructor(inventory: Inventory) {
    this.inventory = inventory;
    for (const { definition } of inventory.running.workloads.values()) if (!definition.perNode) this.read(definition);
  }

  of(definition: Definition): PackingRelations {
    let relations = this.byWorkload.get(definition);
    if (!relations) {
      relations = { statedTerms: [], selectingTerms: [], fixedTopologies: new Set(), partners: [] };
      this.byWorkload.set(definition, relations);
    }
    return relations;
  }

  private read(definition: Definition): void {
    const { with: partners = [], apart = [], spread = [], ports = [], resilience = [] } = definition.relations ?? {};
    for (const term of partners.filter(({ hard }) => hard)) {
      if (isPerMachine(term.topology)) this.of(definition).partners.push(term);
      else this.fix(definition, matching(term.workloads), term.topology);
    }
    for (const { workloads, topology, hard } of apart) this.keepApart(definition, matching(workloads), topology, hard);
    for (const label of resilience) this.keepApart(definition, ownReplicas(definition), label, false);
    for (const { workloads, topology, maxSkew, hard } of spread) {
      const population = workloads ? matching(workloads) : ownReplicas(definition);
      if (!isPerMachine(topology)) this.fix(definition, population, topology);
      else {
        // A limit of `maxSkew` on every node keeps the spread however many nodes remain.
        const most = hard ? maxSkew : Math.max(maxSkew, this.mostOnOneNode(population));
        const maxOthers = population.includes(definition) ? most - 1 : most;
        this.state(definition, population, { maxOthers, isSymmetric: false, isCertain: false });
      }
    }
    for (const { port } of ports) {
      const claimants: Population = {
        kind: "port",
        key: `:${port}`,
        includes: () => true,
        candidates: ({ byPort }) => byPort.get(port),
      };
      this.state(definition, claimants, { maxOthers: 0, isSymmetric: true, isCertain: false });
    }
    const { gangLabels, parts, together } = definition;
    for (const label of [...gangLabels, ...(parts.length > 1 && together !== "none" ? [together] : [])]) {
      this.fix(definition, ownReplicas(definition), label);
    }
  }

  private keepApart(definition: Definition, population: Population, topology: string, hard: boolean): void {
    if (!isPerMachine(topology)) this.fix(definition, population, topology);
    else {
      const mayShareToday = !hard && population.includes(definition);
      const maxOthers = mayShareToday ? this.mostOnOneNode(population) - 1 : 0;
      // Replicas that share a node today may stay there, and a node without the label takes any number.
      const isCertain =
        hard && definition.parts.length === 1 && this.isOnEveryNode(topology) && this.mostOnOneNode(population) === 1;
      this.state(definition, population, { maxOthers, isSymmetric: true, isCertain });
    }
  }

  private isOnEveryNode(label: string): boolean {
    const { index, nodes } = this.inventory;
    const isOnAll =
      this.labelsOnEveryNode.get(label) ?? slotsOf(index.inUse).every((slot) => nodes.label(slot, label) !== undefined);
    this.labelsOnEveryNode.set(label, isOnAll);
    return isOnAll;
  }

  private membersOf(population: Population): Definition[] {
    const candidates = [...population.candidates(this.inventory.running)];
    return candidates.map(({ definition }) => definition).filter((definition) => population.includes(definition));
  }

  private mostOnOneNode(population: Population): number {
    const counts = new Map<number, number>();
    let most = 1;
    for (const { id } of this.membersOf(population)) {
      for (const { slot } of this.inventory.running.get(id)?.bindings() ?? []) {
        counts.set(slot, (counts.get(slot) ?? 0) + 1);
        most = Math.max(most, counts.get(slot) as number);
      }
    }
    return most;
  }

  private state(definition: Definition, population: Population, stated: NodeTerm): void {
    const key = JSON.stringify([population.kind, population.key, stated]);
    if (!this.terms.has(key)) {
      this.terms.set(key, stated);
      for (const member of this.membersOf(population)) this.of(member).selectingTerms.push(stated);
    }
    this.of(definition).statedTerms.push(this.terms.get(key) as NodeTerm);
  }

  private fix(definition: Definition, population: Population, topology: string): void {
    this.of(definition).fixedTopologies.add(topology);
    const key = `${topology}\0${population.kind} ${population.key}`;
    if (this.fixedPopulations.has(key)) return;
    this.fixedPopulations.add(key);
    for (const member of this.membersOf(population)) this.of(member).fixedTopologies.add(topology);
  }
}

import type { Inventory } from "../inventory/inventory.js";
import type { Definition } from "../model/definition.js";
import type { Warning } from "../model/errors.js";
import { WHOLE_CARD } from "../model/quantity.js";
import type { Plan } from "../model/results.js";
import type { Offering, Shape } from "../model/shape.js";
import { downNodeWarnings, toleratedDownNodeWarnings } from "../planner/down-nodes.js";
import {
  type DomainAddress,
  type FailureDomain,
  failureDomainAt,
  failureDomains,
  runningRackWarnings,
  traceRackWarnings,
} from "../planner/failure-domains.js";
import { lingeringNodeWarnings, type Outages } from "../planner/lingering-nodes.js";

/** Answers questions about a fleet's nodes and what runs on them, and changes nothing. Amounts are in exact units. */
export class FleetView {
  readonly #inventory: Inventory;

  constructor(inventory: Inventory) {
    this.#inventory = inventory;
  }

  get nodeCount(): number {
    return this.#inventory.nodes.count;
  }

  /** These are the kinds of node that elastic tiers can provision. */
  get offerings(): readonly Offering[] {
    return this.#inventory.offerings;
  }

  /** Visits the nodes in listed order. */
  forEachNode(visit: (id: string, shape: Shape) => void): void {
    const { nodes } = this.#inventory;
    this.#inventory.forEachNode((slot) => visit(nodes.ids[slot], nodes.shape(slot)));
  }

  /** Returns undefined if there is no such node. */
  nodeShape(node: string): Shape | undefined {
    const { nodes } = this.#inventory;
    const slot = nodes.slotOf(node);
    return slot === undefined ? undefined : nodes.shape(slot);
  }

  /** Returns undefined if the node lacks the label, or if there is no such node. */
  nodeLabel(node: string, key: string): string | undefined {
    const { nodes } = this.#inventory;
    const slot = nodes.slotOf(node);
    return slot === undefined ? undefined : nodes.label(slot, key);
  }

  /** Groups the nodes by a label, or with `spot`, finds the interruptible ones. A node without the label is left out. */
  failureDomains(by: string): FailureDomain[] {
    return failureDomains(this.#inventory, by);
  }

  failureDomain(by: string, address: DomainAddress): FailureDomain {
    return failureDomainAt(this.#inventory, by, address);
  }

  /** Returns the warnings that hold for any outage of this fleet. */
  outageWarnings(): Warning[] {
    return runningRackWarnings(this.#inventory);
  }

  /** Names the running workloads that the plan has put on a node that is down. */
  downNodeWarnings(plan: Plan): Warning[] {
    return downNodeWarnings(this.#inventory, plan);
  }

  /** Names those of the workloads whose replicas may be placed on a node that is down. */
  toleratedDownNodeWarnings(workloads: Iterable<Definition>): Warning[] {
    return toleratedDownNodeWarnings(this.#inventory, workloads);
  }

  /** Warns of racks of one name, if a rule over racks bears on any of the workloads. */
  traceRackWarnings(workloads: Iterable<Definition>): Warning[] {
    return traceRackWarnings(this.#inventory, workloads);
  }

  runningWorkloads(): Definition[] {
    return this.#inventory.running.definitions();
  }

  /** Names the workloads that may recover from the outages only once the lost nodes are deleted. */
  lingeringNodeWarnings(outages: Outages, declared?: readonly Definition[]): Warning[] {
    return lingeringNodeWarnings(this.#inventory, outages, declared);
  }

  /** Returns the resources of which the nodes have any, other than cards. */
  resourceNames(): string[] {
    return this.#inventory.totals.names();
  }

  total(resource: string): number {
    return this.#inventory.totals.size(resource);
  }

  allocated(resource: string): number {
    return this.#inventory.totals.used(resource);
  }

  get totalGpuShares(): number {
    return this.#inventory.totals.cards * WHOLE_CARD;
  }

  get allocatedGpuShares(): number {
    return this.#inventory.totals.sharesTaken;
  }

  /** Returns the allocated fraction of each resource, over the whole fleet. */
  utilization(): Record<string, number> {
    return this.#inventory.totals.utilization();
  }

  /** This is the number of running tasks in the whole fleet. */
  get taskCount(): number {
    return this.#inventory.running.bindingCount;
  }

  get hasQuotas(): boolean {
    return this.#inventory.catalog.quotas.length > 0;
  }

  /** Says whether any running workload keeps others away with `apart`. */
  get hasAntiAffinity(): boolean {
    return !this.#inventory.running.byApart.isEmpty;
  }

  definitionOf(workload: string): Definition | undefined {
    return this.#inventory.running.get(workload)?.definition;
  }

  isRunning(workload: string): boolean {
    return this.#inventory.running.get(workload) !== undefined;
  }

  replicaCount(workload: string): number {
    return this.#inventory.running.get(workload)?.replicaCount ?? 0;
  }

  /** Says whether the node, which must exist, runs nothing but per-node workloads. */
  isIdle(node: string): boolean {
    const { nodes } = this.#inventory;
    let binding = nodes.firstBinding(nodes.slotOf(node) as number);
    while (binding?.definition.perNode) binding = binding.next;
    return binding === undefined;
  }
}

import type { Binding } from "../../inventory/binding.js";
import type { Inventory } from "../../inventory/inventory.js";
import { intersect, isEmpty, type Mask, setBit } from "../../inventory/mask.js";
import type { Confinement } from "../../rules/rule.js";

type StepStart = Pick<SearchStep, "replicaIndex" | "partIndex" | "gangDomain" | "replicaDomain" | "failedSlots">;

/** One level of the backtracking search: which part it places, what it has chosen, and what it has ruled out. */
export class SearchStep {
  /** These are positions in the search's lists of replicas and of parts. */
  readonly replicaIndex: number;
  readonly partIndex: number;
  /** The step must stay in the domains of its gang and of its replica. It is free to choose one that has no value. */
  readonly gangDomain: Confinement | undefined;
  readonly replicaDomain: Confinement | undefined;
  readonly confinements: Confinement[] = [];
  /** The step has tried these nodes and domains, and the later steps then failed. */
  readonly failedSlots: number[];
  readonly failedDomains: Confinement[] = [];
  /** Only these nodes survive the bounds and symmetry breaking. It takes a scan, so most steps never compute it. */
  viable: Mask | undefined;
  /** This many nodes have been tried and given up. */
  attempts = 0;
  /** These bindings are the step's present choice. */
  bindings: readonly Binding[] = [];

  constructor({ replicaIndex, partIndex, gangDomain, replicaDomain, failedSlots }: StepStart) {
    this.replicaIndex = replicaIndex;
    this.partIndex = partIndex;
    this.gangDomain = gangDomain;
    this.replicaDomain = replicaDomain;
    this.failedSlots = failedSlots;
    if (gangDomain) this.confinements.push(gangDomain);
    if (replicaDomain) this.confinements.push(replicaDomain);
  }

  get hasPruned(): boolean {
    return this.failedSlots.length > 0 || this.viable !== undefined;
  }

  get hasNodesLeft(): boolean {
    return !this.viable || !isEmpty(this.viable);
  }

  /** Clears from the mask the nodes that the step has ruled out. */
  clearPruned({ index }: Inventory, candidates: Mask): void {
    if (this.viable) intersect(candidates, this.viable);
    for (const slot of this.failedSlots) setBit(candidates, slot, false);
    for (const { topology, value = "" } of this.failedDomains) index.byLabel(topology).clearBits(value, candidates);
  }
}

// Whom to evict from one node so that a request fits there.
import { fits, shortfall } from "../../engine/fit.js";
import type { Term } from "../../engine/query.js";
import { type Binding, compareBindings } from "../../inventory/binding.js";
import type { Inventory } from "../../inventory/inventory.js";
import { selects } from "../../inventory/label-index.js";
import { has } from "../../inventory/mask.js";
import type { ActiveWorkload } from "../../inventory/running.js";
import type { Definition } from "../../model/definition.js";
import type { Request } from "../decision/request.js";
import { freedBy, isEvictable, type Toll } from "./toll.js";

export interface Victims extends Toll {
  /** Good until the fleet changes. A gang may be large, so they are listed only for the node that wins. */
  bindings(): Binding[];
}

interface Candidate {
  readonly definition: Definition;
  readonly replica: number;
  readonly priority: number;
  /** What it frees of each term that falls short. */
  readonly frees: number[];
}

/** Up to this many candidates, every set of them is considered. */
const MAX_EXACT = 12;

/** Whether a replica of the other workload can be why a relation refuses the request. */
function mayObstruct({ definition, repelledBy }: Request, other: Definition): boolean {
  const { with: partners = [], apart = [], spread = [], ports = [] } = definition.relations ?? {};
  if (repelledBy.length > 0 && other.relations?.apart.length) return true;
  if (ports.length > 0 && other.relations?.ports.length) return true;
  return [...partners, ...apart, ...spread].some(({ workloads }) => workloads && selects(workloads, other));
}

function candidatesAt(request: Request, slot: number, short: readonly Term[]): Candidate[] {
  const { nodes } = request.inventory;
  const candidates: Candidate[] = [];
  for (const binding of nodes.bindings(slot).sort((a, b) => compareBindings(b, a))) {
    if (!isEvictable(binding, request)) continue;
    const { definition, replica } = binding;
    let candidate = candidates.at(-1);
    if (candidate?.definition !== definition || candidate.replica !== replica) {
      candidate = { definition, replica, priority: definition.priority, frees: short.map(() => 0) };
      candidates.push(candidate);
    }
    for (const [index, term] of short.entries()) candidate.frees[index] += freedBy(binding, term);
  }
  return candidates.sort((a, b) => a.priority - b.priority);
}

function* subsets<T>(items: readonly T[], size: number, from = 0): Generator<T[]> {
  if (size === 0) yield [];
  for (let index = from; size > 0 && index + size <= items.length; index++) {
    for (const rest of subsets(items, size - 1, index + 1)) yield [items[index], ...rest];
  }
}

class NodeTrial {
  readonly candidates: Candidate[];
  private readonly request: Request;
  private readonly inventory: Inventory;
  private readonly slot: number;
  private readonly missing: number[];

  constructor(request: Request, slot: number) {
    this.request = request;
    this.inventory = request.inventory;
    this.slot = slot;
    const query = request.query();
    const short = query.terms.filter((term) => term.units > 0 && shortfall(query, term, slot) > 0);
    this.missing = short.map((term) => shortfall(query, term, slot));
    this.candidates = candidatesAt(request, slot, short);
  }

  countOf(chosen: readonly Candidate[]): number {
    const falling = this.fallingGangs(chosen);
    let count = chosen.filter(({ definition }) => !falling.has(definition)).length;
    for (const gang of falling) count += this.activeWorkloadOf(gang).replicaCount;
    return count;
  }

  bindingsOf(chosen: readonly Candidate[]): Binding[] {
    const falling = this.fallingGangs(chosen);
    const singles = chosen.filter(({ definition }) => !falling.has(definition));
    return [
      ...singles.flatMap(({ definition, replica }) => this.activeWorkloadOf(definition).bindingsOf(replica)),
      ...[...falling].flatMap((gang) => this.activeWorkloadOf(gang).bindings()),
    ];
  }

  /** Whether the request would fit with these gone. Sums settle most cases; the rest are tried for real. */
  helps(chosen: readonly Candidate[]): boolean {
    const falling = this.fallingGangs(chosen);
    const gone =
      falling.size === 0
        ? chosen
        : [...new Set([...chosen, ...this.candidates.filter(({ definition }) => falling.has(definition))])];
    if (this.missing.some((units, index) => gone.reduce((sum, { frees }) => sum + frees[index], 0) < units))
      return false;
    const { request, inventory, slot } = this;
    if (!request.isRelated && request.part.demand.cards.length === 0) return true;
    // A falling gang may be large, and its tasks on other nodes matter only if they are in the way of a relation.
    const isLocal = !chosen.some(({ definition }) => mayObstruct(request, definition));
    const isGone = (binding: Binding): boolean =>
      gone.some(({ definition, replica }) => definition === binding.definition && replica === binding.replica);
    const bindings = isLocal ? inventory.nodes.bindings(slot).filter(isGone) : this.bindingsOf(chosen);
    const mark = inventory.mark();
    for (const binding of bindings) inventory.unbind(binding);
    const retry = request.renewed();
    const helps =
      fits(retry.query(), slot) &&
      (!retry.isRelated || has(retry.allowed, slot)) &&
      (!retry.sharesCards || !!retry.cardsAt(slot));
    inventory.rollback(mark);
    return helps;
  }

  fewestAmong(pool: readonly Candidate[]): Candidate[] | undefined {
    let [best, fewest]: [Candidate[] | undefined, number] = [undefined, Number.POSITIVE_INFINITY];
    for (let size = 1; size <= pool.length && size < fewest; size++) {
      for (const chosen of subsets(pool, size)) {
        const count = this.countOf(chosen);
        if (count < fewest && this.helps(chosen)) [best, fewest] = [chosen, count];
        if (fewest === size) break;
      }
    }
    return best;
  }

  /** Starts from all, and spares each that can be: gangs first, then the smallest, so that few large ones remain. */
  withoutSpareable(pool: readonly Candidate[]): Candidate[] {
    const bulk = ({ frees }: Candidate): number =>
      frees.reduce((sum, units, index) => sum + units / this.missing[index], 0);
    const gangs = new Set(pool.filter(({ definition }) => definition.spec.gang).map(({ definition }) => definition));
    const groups = [
      ...[...gangs].map((definition) => pool.filter((candidate) => candidate.definition === definition)),
      ...pool.toSorted((a, b) => bulk(a) - bulk(b) || b.priority - a.priority).map((candidate) => [candidate]),
    ];
    let chosen = [...pool];
    for (const group of groups) {
      const fewer = chosen.filter((candidate) => !group.includes(candidate));
      if (fewer.length < chosen.length && this.helps(fewer)) chosen = fewer;
    }
    return chosen;
  }

  /** Asked anew each time: one that a trial emptied and restored is a new object. */
  private activeWorkloadOf({ id }: Definition): ActiveWorkload {
    return this.inventory.running.get(id) as ActiveWorkload;
  }

  /** The gangs that would be left with fewer replicas than they need, and so go whole. */
  private fallingGangs(chosen: readonly Candidate[]): Set<Definition> {
    const losses = new Map<Definition, number>();
    for (const { definition } of chosen)
      if (definition.spec.gang) losses.set(definition, (losses.get(definition) ?? 0) + 1);
    const falls = ([gang, lost]: [Definition, number]): boolean =>
      this.activeWorkloadOf(gang).replicaCount - lost < gang.gangSize;
    return new Set([...losses].filter(falls).map(([gang]) => gang));
  }
}

/** The lowest priorities that help, and among those the fewest replicas; undefined if no eviction here helps. */
export function cheapestVictims(request: Request, slot: number): Victims | undefined {
  const isInTheWay = (binding: Binding): boolean =>
    isEvictable(binding, request) && mayObstruct(request, binding.definition);
  if (request.isRelated && !has(request.allowed, slot) && !request.inventory.nodes.bindings(slot).some(isInTheWay))
    return undefined;
  const trial = new NodeTrial(request, slot);
  const partners = request.definition.relations?.with.filter(({ hard }) => hard) ?? [];
  const isPartner = ({ definition }: Candidate): boolean =>
    partners.some(({ workloads }) => selects(workloads, definition));
  for (const highest of new Set(trial.candidates.map(({ priority }) => priority))) {
    const pool = trial.candidates.filter(({ priority }) => priority <= highest);
    // Evicting more never hurts, unless it takes away the partner that the request must be with.
    const partner = pool.find(isPartner);
    const most = [pool, pool.filter((candidate) => candidate !== partner)]
      .slice(0, partner ? 2 : 1)
      .find((all) => trial.helps(all));
    if (!most && !partner) continue;
    const chosen = pool.length <= MAX_EXACT ? trial.fewestAmong(pool) : most && trial.withoutSpareable(most);
    if (chosen)
      return { highest, count: trial.countOf(chosen), bindings: () => trial.bindingsOf(chosen).sort(compareBindings) };
  }
  return undefined;
}

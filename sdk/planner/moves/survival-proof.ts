// Proves that an outage is survived, without placing anything. Losing a node takes at most one node from a replica's
// choices, and so does placing another replica. So if each has as many choices as there are lost nodes and displaced
// replicas together, one is left whatever the policy picks.
import type { Inventory } from "../../inventory/inventory.js";
import { countSlots, forEachSlot, intersect, type Mask } from "../../inventory/mask.js";
import { BoundedCache } from "../../model/bounded-cache.js";
import type { TierEntry } from "../../model/catalog.js";
import type { Definition } from "../../model/definition.js";
import { MONOTONE_RULES } from "../../rules/index.js";
import { spreadCounts } from "../../rules/spread.js";
import { existingInTiers } from "../../rules/traits.js";
import { Request } from "../decision/request.js";
import type { EvaluationContext } from "../evaluation-context.js";
import type { FailureDomain } from "../failure-domains.js";
import { isOrphan } from "./outage.js";

/** These nodes take a request, if its relations are left aside. */
interface Room {
  readonly nodes: Mask;
  readonly count: number;
  /** This many of them are in the domain that has fewest. */
  readonly inPoorestDomain: number;
}

const ROOM_BYTES = 8 * 2 ** 20;

/** Says whether each replica is started again by one decision, which is the same for all and needs no partner. */
function isSimple({ tasks, spec, pinned, relations, constraints }: Definition): boolean {
  if (tasks.length > 1 || spec.gang || pinned || constraints.variesByReplica) return false;
  return !relations?.volumes && !relations?.with.some(({ hard }) => hard);
}

/** Returns the tiers whose nodes are all preferred to provisioning one. */
function tiersBeforeProvisioning({ tiers, definition }: Request): readonly TierEntry[] {
  const firstElastic = tiers.findIndex(({ elastic }) => elastic);
  if (firstElastic < 0) return tiers;
  // A new node beats one that would share a `resilience` label.
  return definition.relations?.resilience.length ? [] : tiers.slice(0, firstElastic + 1);
}

/** It is valid for one state of the fleet. The fleet may change between two questions, if that is rolled back. */
export class SurvivalProof {
  private readonly evaluation: EvaluationContext;
  private readonly inventory: Inventory;
  private readonly choices = new Map<Definition, number>();
  private readonly rooms = new BoundedCache<string, Room>({ limit: ROOM_BYTES });

  constructor(evaluation: EvaluationContext) {
    this.evaluation = evaluation;
    this.inventory = evaluation.solver.inventory;
  }

  /**
   * Returns how many replicas the outage displaces, if all are sure to find a node that exists, without preempting.
   * Otherwise it returns undefined, and only placing them can tell.
   */
  absorbs(domains: readonly FailureDomain[]): number | undefined {
    if (domains.some(({ offerings }) => offerings.length > 0)) return undefined;
    const { nodes } = this.inventory;
    const lost = domains.flatMap((domain) => domain.nodes);
    let [displaced, fewestChoices] = [0, Number.POSITIVE_INFINITY];
    for (const id of lost) {
      for (let task = nodes.firstBinding(nodes.slotOf(id) as number); task; task = task.next) {
        if (task.definition.perNode) continue;
        displaced++;
        fewestChoices = Math.min(fewestChoices, isOrphan(task) ? 0 : this.choicesOf(task.definition));
        if (fewestChoices < lost.length + displaced) return undefined;
      }
    }
    return displaced;
  }

  private choicesOf(definition: Definition): number {
    let choices = this.choices.get(definition);
    if (choices === undefined) {
      choices = isSimple(definition) ? this.countChoices(definition) : 0;
      this.choices.set(definition, choices);
    }
    return choices;
  }

  /**
   * Returns a lower bound on the number of nodes that take a replica now, and go on doing so until they are lost or are
   * given another replica. A zone spread always allows its emptiest zone. That could be any, so the count is for the zone
   * with the fewest fitting nodes.
   */
  private countChoices(definition: Definition): number {
    const { index } = this.inventory;
    const request = new Request(this.evaluation, definition, 0, definition.parts[0]);
    const { apart = [], spread = [] } = definition.relations ?? {};
    const isWide = ({ hard, topology }: { hard: boolean; topology: string }): boolean =>
      hard && !this.isPerNode(topology);
    const [wide, secondWide] = spread.filter(isWide);
    if (request.sharesCards || apart.some(isWide) || request.repelledBy.some(isWide) || secondWide) return 0;
    if (wide && wide.minDomains > index.byLabel(wide.topology).domainCount) return 0;

    const room = this.roomFor(request, wide?.topology);
    const open = index.borrowCopy(room.nodes);
    for (const rule of MONOTONE_RULES) rule.narrow(request, open);
    // A spread allows an empty domain, whatever the others hold.
    for (const term of spread) {
      if (!term.hard || term === wide) continue;
      index.byLabel(term.topology).keepCovered(open);
      spreadCounts(request, term).clearAbove(0, open);
    }
    const refused = room.count - countSlots(open);
    index.giveBack(open);
    return room.inPoorestDomain - refused;
  }

  private roomFor(request: Request, topology: string | undefined): Room {
    const tiers = tiersBeforeProvisioning(request);
    // A rollback does not undo the growth of the masks.
    const key = `${request.key}\0${tiers.length} ${this.inventory.capacity} ${topology ?? ""}`;
    const known = this.rooms.get(key);
    if (known) return known;
    const nodes = request.keepFitting(intersect(existingInTiers(this.inventory, tiers), request.suitable));
    const count = countSlots(nodes);
    const inPoorestDomain = topology === undefined ? count : this.countInPoorestDomain(nodes, topology);
    return this.rooms.set(key, { nodes, count, inPoorestDomain }, nodes.byteLength + key.length + 256);
  }

  private countInPoorestDomain(nodes: Mask, topology: string): number {
    const domains = this.inventory.index.byLabel(topology);
    const counts: number[] = [];
    forEachSlot(nodes, (slot) => {
      const domain = domains.domainAt(slot);
      if (domain >= 0) counts[domain] = (counts[domain] ?? 0) + 1;
    });
    const occupied = Object.values(counts);
    return occupied.length < domains.domainCount ? 0 : occupied.reduce((a, b) => Math.min(a, b));
  }

  private isPerNode(topology: string): boolean {
    return this.inventory.index.byLabel(topology).isPerNode;
  }
}

// Turns the tasks on a node into the items of a packing.
import { type Binding, compareBindings } from "../../inventory/binding.js";
import { selects } from "../../inventory/label-index.js";
import { countSlots, has, intersect, type Mask, setBit, slotsOf, subtract, unite } from "../../inventory/mask.js";
import type { Definition, Part } from "../../model/definition.js";
import { groupBy } from "../../model/group-by.js";
import { together } from "../../rules/together.js";
import { HOT_SPARE, inTiers } from "../../rules/traits.js";
import { conflictingTopologies, keepBesideDaemons } from "../decision/daemon-overhead.js";
import { Request } from "../decision/request.js";
import type { EvaluationContext } from "../evaluation-context.js";
import type { Dimension } from "../optimize/dimensions.js";
import type { Bin, Item } from "./packing.js";
import type { RelationReader } from "./relations.js";
import { isSpot, isUnapprovedSpot } from "./spot.js";

type Needs = Pick<Item, "size" | "suitable" | "allowed" | "domainKey">;

export function partOf({ definition: { parts }, task }: Binding): Part {
  return parts.length === 1 ? parts[0] : parts[task];
}

/** Returns the tasks that must move if their node is removed, in an order that does not depend on history. */
export function tenantsOf(bindings: readonly Binding[]): Binding[] {
  return bindings.filter(({ definition, tentative }) => !definition.perNode && !tentative).sort(compareBindings);
}

/** The dimensions of a packing cannot say whether cards or a NUMA domain fit. */
function needsDevices({ sharesCards, part, definition }: Request): boolean {
  return sharesCards || part.demand.cards.length > 0 || definition.spec.numa !== undefined;
}

function bundle(items: readonly Item[]): Item {
  const [first] = items;
  const common = (masks: Mask[]): Mask =>
    new Set(masks).size === 1 ? masks[0] : masks.reduce(intersect, masks[0].slice());
  return {
    ...first,
    tasks: items.flatMap(({ tasks }) => tasks),
    size: first.size.map((_, dimension) => items.reduce((sum, { size }) => sum + size[dimension], 0)),
    suitable: common(items.map(({ suitable }) => suitable)),
    allowed: common(items.map(({ allowed }) => allowed)),
    statedTerms: items.flatMap(({ statedTerms }) => statedTerms),
    selectingTerms: items.flatMap(({ selectingTerms }) => selectingTerms),
    isMovable: items.every(({ isMovable }) => isMovable),
    isBundle: true,
  };
}

/** It must be used while the tasks are unbound, so that every node shows all the room that it has. */
export class ItemReader {
  private readonly evaluation: EvaluationContext;
  private readonly relations: RelationReader;
  private readonly dimensions: readonly Dimension[];
  private readonly unapprovedSpot: Mask;
  /** Equal masks are one object, by which items are sorted into classes. */
  private readonly masksByRequest = new Map<string, Mask>();
  private readonly masksByContent = new Map<string, Mask>();
  private readonly needs = new Map<Definition, Map<string, Needs>>();
  private readonly sizes = new Map<string, readonly number[]>();
  private readonly counts = new Map<Mask, number>();

  constructor(evaluation: EvaluationContext, relations: RelationReader, dimensions: readonly Dimension[]) {
    this.evaluation = evaluation;
    this.relations = relations;
    this.dimensions = dimensions;
    const { inventory } = evaluation.solver;
    this.unapprovedSpot = inventory.emptyMask();
    for (const slot of slotsOf(inventory.index.inUse))
      setBit(this.unapprovedSpot, slot, isUnapprovedSpot(inventory, slot));
  }

  /** Says whether any other node or offering suits the task, as none does one with a local volume. */
  hasAlternative(task: Binding): boolean {
    const { suitable } = this.needsOf(task);
    return (this.counts.get(suitable) as number) > Number(has(suitable, task.slot));
  }

  /** Returns the nodes and offerings that suit any of the tasks. */
  suitableForAny(tasks: readonly Binding[]): Mask {
    const masks = new Set(tasks.map((task) => this.needsOf(task).suitable));
    return [...masks].reduce(unite, this.evaluation.solver.inventory.emptyMask());
  }

  itemsOn(home: Bin, tasks: readonly Binding[], isMovable: (task: Binding) => boolean): Item[] {
    const parts = groupBy(tasks, (task) => `${partOf(task).tasks[0]} ${task.replica} ${task.definition.id}`);
    const items = [...parts.values()].map((ofPart) => this.itemOf(home, ofPart, ofPart.every(isMovable)));
    // A replica that must be `with` another on its node joins that one's item.
    const bundles = new Map(items.map((item) => [item, [item]]));
    for (const item of items) {
      for (const { workloads } of this.relations.of(item.tasks[0].definition).partners) {
        const partner = items.find((other) => other !== item && selects(workloads, other.tasks[0].definition));
        const joined = [...new Set([item, partner ?? item].flatMap((each) => bundles.get(each) ?? []))];
        for (const member of joined) bundles.set(member, joined);
      }
    }
    return [...new Set(bundles.values())].map((members) => (members.length > 1 ? bundle(members) : members[0]));
  }

  private requestFor(task: Binding, topologies: Iterable<string>): Request {
    const { nodes } = this.evaluation.solver.inventory;
    const confinements = [...topologies]
      .sort()
      .map((topology) => ({ topology, value: nodes.label(task.slot, topology) }))
      .filter(({ value }) => value !== undefined);
    return new Request(this.evaluation, task.definition, task.replica, partOf(task), { confinements });
  }

  private itemOf(home: Bin, tasks: readonly Binding[], isMovable: boolean): Item {
    const { statedTerms, selectingTerms } = this.relations.of(tasks[0].definition);
    const { size, suitable, allowed, domainKey } = this.needsOf(tasks[0]);
    return {
      tasks,
      size,
      suitable,
      allowed,
      domainKey,
      statedTerms,
      selectingTerms,
      isMovable,
      isBundle: false,
      home,
      bin: undefined,
      value: 0,
    };
  }

  /** Most replicas of a workload have the same needs, so each is worked out once. */
  private needsOf(task: Binding): Needs {
    const { inventory } = this.evaluation.solver;
    const { definition, replica, slot } = task;
    const { fixedTopologies } = this.relations.of(definition);
    let key = `${definition.constraints.variesByReplica ? replica : ""} ${task.task} ${isSpot(inventory, slot)}`;
    for (const topology of fixedTopologies) key += `\0${inventory.nodes.label(slot, topology) ?? "\0"}`;
    const known = this.needs.get(definition) ?? new Map<string, Needs>();
    const needs = known.get(key) ?? this.readNeeds(this.requestFor(task, fixedTopologies), task);
    this.needs.set(definition, known.set(key, needs));
    return needs;
  }

  private readNeeds(request: Request, task: Binding): Needs {
    const domainKey = JSON.stringify(request.confinements);
    const suitable = this.suitableFor(request, task);
    const allowed = this.maskFor(`${domainKey}${this.keyOf(request, task)}`, () => {
      const mask = subtract(suitable.slice(), request.inventory.index.byTrait(HOT_SPARE).covered);
      together.narrow(request, mask);
      return mask;
    });
    const { demand } = request.part;
    const size = this.sizes.get(demand.key) ?? this.dimensions.map((dimension) => dimension.size(demand));
    this.sizes.set(demand.key, size);
    return { size, suitable, allowed, domainKey };
  }

  /** Requests with the same key suit the same nodes. */
  private keyOf(request: Request, { slot }: Binding): string {
    const { definition, part, tiers, suitabilityKey } = request;
    const { daemons } = request.inventory.nodes.offeringLoad;
    const conflicts = JSON.stringify(daemons.map((daemon) => conflictingTopologies(daemon, definition)));
    return `${isSpot(request.inventory, slot)}${needsDevices(request) ? part.demand.key : ""}\0${conflicts}\0${tiers.map(({ index }) => index)}\0${suitabilityKey}`;
  }

  private suitableFor(request: Request, task: Binding): Mask {
    return this.maskFor(this.keyOf(request, task), () => {
      const mask = intersect(inTiers(request.inventory, request.tiers), request.suitable);
      keepBesideDaemons(request, mask);
      if (!isSpot(request.inventory, task.slot)) subtract(mask, this.unapprovedSpot);
      return needsDevices(request) ? request.keepFitting(mask) : mask;
    });
  }

  private maskFor(key: string, compute: () => Mask): Mask {
    const known = this.masksByRequest.get(key);
    if (known) return known;
    const computed = compute();
    const content = computed.join();
    const mask = this.masksByContent.get(content) ?? computed;
    this.masksByContent.set(content, mask);
    this.masksByRequest.set(key, mask);
    this.counts.set(mask, countSlots(mask));
    return mask;
  }
}

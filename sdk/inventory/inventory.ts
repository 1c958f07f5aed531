import { CAPABILITIES } from "../model/capabilities.js";
import type { Catalog, TierEntry } from "../model/catalog.js";
import type { Definition, Part } from "../model/definition.js";
import type { NodeRecord, Offering, Shape } from "../model/shape.js";
import { Arena, alignUp } from "./arena.js";
import { Binding } from "./binding.js";
import { BudgetLedger, type BudgetTally } from "./budget-ledger.js";
import { Columns } from "./columns.js";
import { Digest } from "./digest.js";
import { KnownNames } from "./known-names.js";
import { emptyMask, type Mask } from "./mask.js";
import { VolumeHomes } from "./mounted-volumes.js";
import { NodeIndex } from "./node-index.js";
import { NodeTable } from "./node-table.js";
import { PoolUsage } from "./pool-usage.js";
import { RECENT_EVENTS, Running } from "./running.js";
import { Totals } from "./totals.js";
import { Twins } from "./twins.js";

/** Every change of state adds (`sign` is 1) or removes (-1) a binding or a node, so every change can be undone. */
export type Change =
  | { readonly sign: number; readonly binding: Binding; readonly node?: undefined }
  | { readonly sign: number; readonly binding?: undefined; readonly node: NodeRecord; readonly slot: number };

/** Capacity is a multiple of this, so that no kernel has a partial block to handle. */
export const LARGEST_BLOCK = 256;

/** The inventory is a fleet's state: its nodes, and the tasks bound to them. Columns and indexes follow each change. */
export class Inventory {
  readonly catalog: Catalog;
  /** Offering i is in slot i. */
  readonly offerings: readonly Offering[];
  readonly nodes: NodeTable;
  readonly running = new Running();
  readonly volumeHomes = new VolumeHomes();
  readonly totals = new Totals();
  readonly poolUsage: PoolUsage;
  readonly arena = new Arena();
  readonly knownNames = new KnownNames();
  readonly twins = new Twins();
  /** This rises with every change to a node or to `capacity`. A cached mask is valid for one value of it. */
  nodesVersion = 0;
  /** This rises when a node is changed, removed or put back, but not when one is added at the end. */
  removalsVersion = 0;
  /** This counts the nodes added and removed so far. */
  nodeEventCount = 0;
  capacity = LARGEST_BLOCK;
  private readonly recentSlots: number[] = [];
  /** These count the nodes and offerings that have cards, and those that have none but list `norsk.io/nvidia-gpu`. */
  private readonly gpuNodes = { withCards: 0, byCapability: 0 };
  private lowestFreeNumbers = new Map<string, number>();
  private retiredIds: ReadonlySet<string> | undefined;
  private raised: { readonly tier: TierEntry; readonly by: number } | undefined;
  private journal: Change[] | undefined;
  private builtColumns: Columns | undefined;
  private builtIndex: NodeIndex | undefined;
  private builtLedger: BudgetLedger | undefined;
  private builtPriceOrder: number[] | undefined;
  private digest: Digest | undefined;
  private undigested: readonly Change[] = [];

  constructor(catalog: Catalog, offerings: readonly Offering[]) {
    this.catalog = catalog;
    this.offerings = offerings;
    this.poolUsage = new PoolUsage(catalog);
    this.nodes = new NodeTable(offerings.length);
    for (const offering of offerings) this.addNode(offering);
  }

  /** The columns are valid until a node is added. */
  get columns(): Columns {
    this.builtColumns ??= new Columns(this.arena, this.nodes, this.knownNames, this.capacity);
    return this.builtColumns;
  }

  /** These are the offerings' slots, cheapest first. */
  get offeringsByPrice(): readonly number[] {
    const priceAt = (slot: number): number => this.offerings[slot].shape.costPerHour;
    this.builtPriceOrder ??= [...this.offerings.keys()].sort((a, b) => priceAt(a) - priceAt(b));
    return this.builtPriceOrder;
  }

  /** The index is valid until a node is added. */
  get index(): NodeIndex {
    this.builtIndex ??= new NodeIndex(this.nodes, this.capacity);
    return this.builtIndex;
  }

  /** A copy costs as much as this many changes. */
  get size(): number {
    return this.nodes.length + this.running.bindingCount;
  }

  /** Tells whether any node or offering has cards. */
  get hasCards(): boolean {
    return this.gpuNodes.withCards > 0;
  }

  /** Where every node that could take the part has cards, an implied card is simply part of its demand. */
  resolvePart(part: Part): Part {
    if (!part.onCards || !this.hasCards) return part;
    return part.demand.cards.length > 0 || this.gpuNodes.byCapability === 0 ? part.onCards : part;
  }

  /** Returns the disruption budgets that select the workload. Their counts are kept from the first call on. */
  budgetsOf(definition: Definition): readonly BudgetTally[] {
    if (this.catalog.budgets.length === 0) return [];
    this.builtLedger ??= new BudgetLedger(this.catalog.budgets, this.nodes, this.running);
    return this.builtLedger.covering(definition);
  }

  emptyMask(): Mask {
    return emptyMask(this.capacity);
  }

  /** Returns how many more nodes the tier may provision. */
  nodeAllowance(tier: TierEntry): number {
    const maxNodes = tier.maxNodes + (this.raised?.tier === tier ? this.raised.by : 0);
    return tier.elastic ? Math.max(0, maxNodes - (this.totals.nodesByTier[tier.index] ?? 0)) : 0;
  }

  /** Returns how many more nodes may be provisioned from an offering, under its tier's and its pool's limits. */
  offeringAllowance(slot: number): number {
    const { shape } = this.offerings[slot];
    return Math.min(this.nodeAllowance(shape.tier), this.poolUsage.allowance(shape));
  }

  /** Runs `ask` with the tier's `maxNodes` raised for that time, and returns its result. */
  withRaisedMaxNodes<T>(tier: TierEntry, by: number, ask: () => T): T {
    const before = this.raised;
    this.raised = { tier, by };
    this.nodesVersion++;
    try {
      return ask();
    } finally {
      this.raised = before;
      this.nodesVersion++;
    }
  }

  /** Runs `act`, during which no new node gets one of these ids. It may remove only nodes that it has added. */
  withRetiredIds<T>(ids: ReadonlySet<string>, act: () => T): T {
    const { lowestFreeNumbers, retiredIds } = this;
    this.lowestFreeNumbers = new Map(lowestFreeNumbers);
    this.retiredIds = ids;
    try {
      return act();
    } finally {
      this.lowestFreeNumbers = lowestFreeNumbers;
      this.retiredIds = retiredIds;
    }
  }

  /** Returns `POOL-TIER-N`, with the lowest free N. */
  nextNodeId({ pool, name }: TierEntry): string {
    const prefix = `${pool}-${name}-`;
    let number = this.lowestFreeNumbers.get(prefix) ?? 0;
    while (this.nodes.slotOf(prefix + number) !== undefined || this.retiredIds?.has(prefix + number)) number++;
    this.lowestFreeNumbers.set(prefix, number);
    return prefix + number;
  }

  /** Grows once for this many more nodes, so that a fleet that is loaded whole has no spare slots. */
  reserve(nodes: number): void {
    const needed = this.nodes.length + nodes;
    if (needed <= this.capacity) return;
    this.capacity = alignUp(Math.max(needed, this.capacity * 1.25), LARGEST_BLOCK);
    this.nodes.reserve(this.capacity);
    this.nodesVersion++;
    this.builtColumns = undefined;
    this.builtIndex = undefined;
  }

  addNode(node: NodeRecord, slot = this.nodes.length): number {
    this.change({ sign: 1, node, slot });
    return slot;
  }

  /** Adds a node like the offering in this slot, and returns the node's slot. */
  provision(offering: number, id: string): number {
    const { shape, labels } = this.offerings[offering];
    const slot = this.addNode({ id, shape, labels });
    this.twins.add(offering, slot, this.nodesVersion, this.removalsVersion);
    return slot;
  }

  /** The node must have no bindings, unless `reshape` puts it back at once. */
  removeNode(slot: number): void {
    this.change({ sign: -1, node: this.nodes.record(slot), slot });
  }

  /** Gives a node another shape that has the same hardware and reachability, so that its tasks keep their bindings. */
  reshape(slot: number, shape: Shape): void {
    const node = this.nodes.record(slot);
    // A node that is put back derives its free amounts from its bindings, but starts with idle cards and NUMA domains.
    const onDevices = this.nodes
      .bindings(slot)
      .filter(({ cards, devices }) => cards.length > 0 || devices.numa !== undefined);
    for (const binding of onDevices) this.retract(binding);
    this.removeNode(slot);
    this.addNode({ ...node, shape }, slot);
    for (const binding of onDevices) this.bind(binding);
  }

  bind(binding: Binding): void {
    this.change({ sign: 1, binding });
  }

  unbind(binding: Binding): void {
    if (binding.definition.relations?.volumes && this.journal && !binding.tentative)
      this.volumeHomes.note(binding, (key) => this.nodes.label(binding.slot, key), this.journal.length);
    this.retract(binding);
  }

  /** Removes a binding as if it had never been made, so that it leaves no volume behind. */
  retract(binding: Binding): void {
    this.change({ sign: -1, binding });
  }

  /** Starts a transaction, which `rollback(0)` undoes. */
  begin(): void {
    this.catchUpDigest();
    this.journal = [];
  }

  /** Returns a point of the transaction that `rollback` can return to. */
  mark(): number {
    return this.journal?.length ?? 0;
  }

  changesSince(mark: number): readonly Change[] {
    return this.journal?.slice(mark) ?? [];
  }

  rollback(mark: number): void {
    const journal = this.journal ?? [];
    this.volumeHomes.rollback(mark);
    while (journal.length > mark) {
      const change = journal.pop() as Change;
      this.perform(change, -change.sign);
    }
  }

  /** Makes again the changes that a rollback has undone. */
  redo(changes: readonly Change[]): void {
    for (const change of changes) this.change(change);
  }

  /** Ends the transaction, and returns what it changed. */
  commit(): Change[] {
    const changes = this.journal ?? [];
    this.journal = undefined;
    this.volumeHomes.clear();
    if (this.digest) this.undigested = changes;
    return changes;
  }

  /** Undoes a committed transaction. Undoing what this returns does it again. */
  revert(changes: readonly Change[]): Change[] {
    this.begin();
    for (const change of changes.toReversed()) this.change({ ...change, sign: -change.sign });
    return this.commit();
  }

  /** Returns the hash of the last committed state. Call it before the transaction has changed anything. */
  basis(): string {
    this.catchUpDigest();
    if (!this.digest) {
      const digest = new Digest(this.catalog.hash);
      this.forEachNode((slot) => {
        digest.countNode(this.nodes.record(slot), 1);
        for (let binding = this.nodes.firstBinding(slot); binding; binding = binding.next) {
          digest.countBinding(binding, this.nodes.ids[slot], 1);
        }
      });
      this.digest = digest;
    }
    return this.digest.toString();
  }

  /** Returns the slots of the node events from number `since` on, or nothing if those reach back too far. */
  slotsChangedSince(since: number): Set<number> | undefined {
    if (this.nodeEventCount - since > RECENT_EVENTS) return undefined;
    const slots = new Set<number>();
    for (let event = since; event < this.nodeEventCount; event++) slots.add(this.recentSlots[event % RECENT_EVENTS]);
    return slots;
  }

  /** Visits the real nodes in listed order. */
  forEachNode(visit: (slot: number) => void): void {
    for (let slot = this.offerings.length; slot < this.nodes.length; slot++) if (this.nodes.shapes[slot]) visit(slot);
  }

  /** Returns an independent copy, without gaps. With `slots`, it lists the nodes in that order. */
  clone(slots?: Iterable<number>): Inventory {
    const copy = new Inventory(this.catalog, this.offerings);
    copy.reserve(this.nodes.count);
    const copyNode = (slot: number): void => {
      const newSlot = copy.addNode(this.nodes.record(slot));
      for (let binding = this.nodes.firstBinding(slot); binding; binding = binding.next) {
        const { definition, replica, task, devices, status } = binding;
        copy.bind(new Binding(definition, replica, task, newSlot, devices).withStatus(status));
      }
    };
    if (slots) for (const slot of slots) copyNode(slot);
    else this.forEachNode(copyNode);
    return copy;
  }

  /** A committed change is hashed only at the next transaction, so a process that places once never pays for it. */
  private catchUpDigest(): void {
    const { digest, undigested: changes } = this;
    if (!digest || changes.length === 0) return;
    this.undigested = [];
    // A binding's slot may have held another node when the change was made, so the ids are followed backwards.
    const formerIds = new Map<number, string>();
    for (let index = changes.length - 1; index >= 0; index--) {
      const change = changes[index];
      if (change.node) {
        formerIds.set(change.slot, change.node.id);
        digest.countNode(change.node, change.sign);
      } else if (!change.binding.tentative) {
        const { slot } = change.binding;
        digest.countBinding(change.binding, formerIds.get(slot) ?? this.nodes.ids[slot], change.sign);
      }
    }
  }

  private change(change: Change): void {
    this.perform(change, change.sign);
    this.journal?.push(change);
  }

  private perform(change: Change, sign: number): void {
    if (change.node) {
      if (sign > 0) this.fillSlot(change.slot, change.node);
      else this.clearSlot(change.slot);
      this.countGpuNode(change.node.shape, sign);
      if (change.slot >= this.offerings.length) {
        this.totals.countNode(change.node.shape, sign);
        this.poolUsage.countNode(change.node, sign);
      }
      const columnsHoldIt = this.builtColumns?.resetNode(change.slot);
      if (!columnsHoldIt) this.builtColumns = undefined;
      this.nodesVersion++;
      this.recentSlots[this.nodeEventCount++ % RECENT_EVENTS] = change.slot;
      return;
    }
    const { binding } = change;
    if (sign > 0) this.nodes.link(binding);
    else this.nodes.unlink(binding);
    this.totals.countBinding(binding, this.nodes.shape(binding.slot), sign);
    this.builtColumns?.charge(binding, sign);
    if (binding.tentative) return;
    this.running.update(binding, sign);
    this.builtLedger?.count(binding, sign);
  }

  private countGpuNode({ cards, capabilities }: Shape, sign: number): void {
    if (cards.length > 0) this.gpuNodes.withCards += sign;
    else if (capabilities.includes(CAPABILITIES.nvidiaGpu)) this.gpuNodes.byCapability += sign;
  }

  private fillSlot(slot: number, node: NodeRecord): void {
    if (slot < this.nodes.length) this.removalsVersion++;
    this.reserve(slot + 1 - this.nodes.length);
    const hasNewNames = this.knownNames.learn(node.shape);
    if (hasNewNames) this.builtColumns = undefined;
    this.nodes.fill(slot, node);
    this.builtIndex?.add(slot);
  }

  private clearSlot(slot: number): void {
    const [, prefix, number] = /^(.*-)(\d+)$/s.exec(this.nodes.ids[slot]) ?? [];
    if (Number(number) < (this.lowestFreeNumbers.get(prefix) ?? 0)) this.lowestFreeNumbers.set(prefix, Number(number));
    this.builtIndex?.remove(slot);
    this.nodes.clear(slot);
    this.removalsVersion++;
  }
}

// Gives the nodes that the scheduler has provisioned back to the executor, once they have been idle for long enough.
import TinyQueue from "tinyqueue";
import { type FleetHandle, NodeChanges } from "../../handle/index.js";
import type { Provision } from "../../model/results.js";
import type { Queue } from "../queue/queue.js";
import type { BlockedNodes } from "./blocked-nodes.js";
import type { Job } from "./job.js";
import type { Output } from "./output.js";
import type { LaunchedNodeRecord } from "./records.js";

const RETRY_AFTER_MS = 60_000;

export interface LaunchedNodesParts {
  readonly handle: FleetHandle;
  readonly queue: Queue<Job>;
  readonly blockedNodes: BlockedNodes;
  readonly output: Output;
}

const byNode = (a: LaunchedNodeRecord, b: LaunchedNodeRecord): number => (a.provision.node < b.provision.node ? -1 : 1);

export class LaunchedNodes {
  private readonly parts: LaunchedNodesParts;
  private readonly idleMs: number | undefined;
  private readonly nodes: Map<string, LaunchedNodeRecord>;
  /** The idle nodes are here, earliest first. A record that has been replaced is dropped when it comes to the top. */
  private readonly idle: TinyQueue<LaunchedNodeRecord>;
  /** A review looks only at these nodes, at those that have changed in the fleet, and at those whose time has come. */
  private readonly touched = new Set<string>();
  private readonly changes = new NodeChanges();
  private wasStopped = false;

  /** Without `idleMs`, no node is given back. */
  constructor(parts: LaunchedNodesParts, idleMs: number | undefined, records: readonly LaunchedNodeRecord[]) {
    this.parts = parts;
    this.idleMs = idleMs;
    this.nodes = new Map(records.map((record) => [record.provision.node, record]));
    const idle = records.filter(({ idleUntil }) => idleUntil !== undefined);
    this.idle = new TinyQueue(idle, (a, b) => (a.idleUntil as number) - (b.idleUntil as number));
    parts.blockedNodes.onChange = (node) => this.touch(node);
  }

  /** The next node is due at this time, which is Infinity if none is idle. */
  get wakeAt(): number {
    for (let next = this.idle.peek(); next && this.idleMs !== undefined; next = this.idle.peek()) {
      if (this.nodes.get(next.provision.node) === next) return next.idleUntil as number;
      this.idle.pop();
    }
    return Number.POSITIVE_INFINITY;
  }

  records(): LaunchedNodeRecord[] {
    return [...this.nodes.values()].sort(byNode);
  }

  add(provision: Provision): void {
    this.save({ provision, idleUntil: undefined, isLeaving: false });
  }

  forget(node: string): void {
    if (this.nodes.delete(node)) this.parts.output.changes?.delete("launchedNodes", node);
  }

  isLeaving(node: string): boolean {
    return this.nodes.get(node)?.isLeaving ?? false;
  }

  /** A cycle ends with this. A scheduler that has stopped gives every node back as soon as it is idle. */
  review(isStopped: boolean, now: number): void {
    const { idleMs } = this;
    if (idleMs === undefined || this.nodes.size === 0) return;
    const { handle, queue, blockedNodes, output } = this.parts;
    const due: LaunchedNodeRecord[] = [];
    handle.read((fleet) => {
      const changed = this.changes.take(fleet);
      const nodes = new Set(
        changed && isStopped === this.wasStopped ? [...changed, ...this.touched] : this.nodes.keys(),
      );
      while (this.wakeAt <= now) nodes.add((this.idle.pop() as LaunchedNodeRecord).provision.node);
      for (const node of nodes) {
        const record = this.nodes.get(node);
        if (!record || record.isLeaving) continue;
        // Reserved capacity is paid for anyway, and a hot spare is meant to be idle.
        const isKept = !isStopped && (record.provision.launchMode === "reserved" || fleet.nodeShape(node)?.hotSpare);
        const isIdle = !isKept && !blockedNodes.get(node) && fleet.isIdle(node);
        const idleUntil = isIdle ? (record.idleUntil ?? now + idleMs) : undefined;
        if (idleUntil !== undefined && (isStopped || idleUntil <= now)) due.push(record);
        else if (idleUntil !== record.idleUntil) this.save({ ...record, idleUntil });
      }
    });
    this.touched.clear();
    this.wasStopped = isStopped;
    for (const { provision } of due.sort(byNode)) {
      // The node stays in the fleet until it is gone, so that no new one takes its id or its place under `maxNodes`.
      queue.updateNode(provision.node, { state: "cordoned" });
      this.save({ provision, idleUntil: undefined, isLeaving: true });
      output.emit({ type: "deprovision", provision });
    }
  }

  /** The node may be half gone, so it stays cordoned, and is tried again unless the scheduler has stopped. */
  deprovisionFailed(node: string, isStopped: boolean, now: number): void {
    const { provision } = this.nodes.get(node) as LaunchedNodeRecord;
    if (isStopped) this.forget(node);
    else this.save({ provision, idleUntil: now + RETRY_AFTER_MS, isLeaving: false });
  }

  resume(): void {
    for (const { provision, isLeaving } of this.records())
      if (isLeaving) this.parts.output.emit({ type: "deprovision", provision });
  }

  private touch(node: string): void {
    if (this.idleMs !== undefined && this.nodes.has(node)) this.touched.add(node);
  }

  private save(record: LaunchedNodeRecord): void {
    this.nodes.set(record.provision.node, record);
    this.touch(record.provision.node);
    if (record.idleUntil !== undefined) this.idle.push(record);
    this.parts.output.changes?.put("launchedNodes", record.provision.node, record);
  }
}

// The queue gives a node's resources away at once, but the world lags: the node may still be booting, or a preempted
// task may still be stopping there. Such a node is blocked, and nothing new is launched on it.
import type { Provision } from "../../model/results.js";
import type { Output } from "./output.js";
import type { Batch, BlockedNodeRecord, TaskId } from "./records.js";

export function isSameTask(a: TaskId, b: TaskId): boolean {
  return a.attempt === b.attempt && a.index === b.index;
}

export class BlockedNodes {
  /** This is told of each node that may have become blocked, or no longer is. */
  onChange: ((node: string) => void) | undefined = undefined;
  private readonly byNode: Map<string, BlockedNodeRecord>;
  private readonly output: Output;

  constructor(output: Output, records: readonly BlockedNodeRecord[]) {
    this.output = output;
    this.byNode = new Map(records.map((record) => [record.node, record]));
  }

  records(): BlockedNodeRecord[] {
    return [...this.byNode.values()];
  }

  get(node: string): Readonly<BlockedNodeRecord> | undefined {
    return this.byNode.size > 0 ? this.byNode.get(node) : undefined;
  }

  blockUntilUp(provision: Provision, request: number): void {
    this.edit(provision.node).provisioning = { request, provision };
  }

  blockUntilStopped(node: string, task: TaskId): void {
    const { stoppingTasks } = this.edit(node);
    if (!stoppingTasks.some((other) => isSameTask(other, task))) stoppingTasks.push(task);
  }

  /** The batch becomes launchable again when the node, which must be blocked, no longer is. */
  addWaitingBatch(node: string, batch: Batch): void {
    this.edit(node).waitingBatches.push(batch);
  }

  nodeIsUp(node: string): void {
    const record = this.edit(node);
    record.provisioning = undefined;
    if (record.stoppingTasks.length === 0) this.unblock(node);
  }

  taskHasStopped(node: string, task: TaskId): void {
    if (!this.get(node)) return;
    const record = this.edit(node);
    record.stoppingTasks = record.stoppingTasks.filter((other) => !isSameTask(other, task));
    if (record.stoppingTasks.length === 0 && record.provisioning === undefined) this.unblock(node);
  }

  unblock(node: string): void {
    const record = this.byNode.get(node);
    if (!record) return;
    this.byNode.delete(node);
    this.onChange?.(node);
    this.output.changes?.delete("blockedNodes", node);
    for (const batch of record.waitingBatches) this.output.emit({ type: "launchable", batch });
  }

  /** Returns the node's record, which the caller is about to change. */
  private edit(node: string): BlockedNodeRecord {
    const record = this.byNode.get(node) ?? { node, provisioning: undefined, stoppingTasks: [], waitingBatches: [] };
    this.byNode.set(node, record);
    this.onChange?.(node);
    this.output.changes?.put("blockedNodes", node, record);
    return record;
  }
}

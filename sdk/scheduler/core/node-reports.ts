// Follows nodes that fall silent and return, and squares what a node runs with what it should run.
import { show } from "../../model/errors.js";
import type { NodeChange } from "../../model/types.js";
import type { Exit } from "../results.js";
import { isSameTask } from "./blocked-nodes.js";
import { attemptsOf, type Dispatcher, type DispatcherParts } from "./dispatcher.js";
import { type Attempt, isWithExecutor } from "./job.js";
import type { LostNodeRecord, TaskId } from "./records.js";
import { TaskDescriber } from "./task.js";

export interface NodeReportsParts extends DispatcherParts {
  readonly dispatcher: Dispatcher;
}

const keyOf = ({ attempt, index }: TaskId): string => `${attempt} ${index}`;

export class NodeReports {
  private readonly parts: NodeReportsParts;
  private readonly lostByNode: Map<string, LostNodeRecord>;

  constructor(parts: NodeReportsParts, records: readonly LostNodeRecord[]) {
    this.parts = parts;
    this.lostByNode = new Map(records.map((record) => [record.node, record]));
  }

  records(): LostNodeRecord[] {
    return [...this.lostByNode.values()];
  }

  /** A lost node stays unreachable, so a state that it is given takes effect when it returns. */
  update(node: string, change: NodeChange, now: number): void {
    const { state } = change;
    const isDeferred = state !== undefined && this.lostByNode.has(node);
    this.parts.dispatcher.updateNode(node, isDeferred ? { ...change, state: "unreachable" } : change, now);
    if (isDeferred) this.remember({ node, state });
  }

  /** A node that is unreachable for another reason than silence stays so. */
  cordon(node: string, now: number): void {
    const state = this.parts.handle.read((fleet) => fleet.nodeShape(node)?.state);
    if (state !== "unreachable" || this.lostByNode.has(node)) this.update(node, { state: "cordoned" }, now);
  }

  lost(node: string, now: number): void {
    const state = this.parts.handle.read((fleet) => fleet.nodeShape(node)?.state);
    if (state === undefined || this.lostByNode.has(node)) return;
    this.parts.dispatcher.updateNode(node, { state: "unreachable" }, now);
    this.remember({ node, state });
  }

  /** Returns true if the node was lost until now. */
  reported(node: string, running: readonly TaskId[], now: number): boolean {
    const { store, lifecycle, blockedNodes, dispatcher, output } = this.parts;
    const expected = this.tasksOn(node);
    const [isExpected, isRunning] = [expected, running].map((ids) => new Set(ids.map(keyOf)));
    for (const id of running.filter((each) => !isExpected.has(keyOf(each)))) {
      blockedNodes.blockUntilStopped(node, id);
      output.emit({ type: "stop-task", id, node, reason: "lost" });
    }
    // A loss stops the other tasks of its replica and its gang. The second pass ends those that the node never got.
    const exit: Exit = { state: "lost", error: `its node ${show(node)} no longer runs it` };
    const tasks = expected.map((id) => ({ id, attempt: store.liveAttempts.get(id.attempt) as Attempt }));
    for (const mayBeUnconfirmed of [false, true]) {
      for (const { id, attempt } of tasks) {
        const task = attempt.record.tasks[id.index];
        const awaitsRun = task.state === "dispatched" && (attempt.isActive || !mayBeUnconfirmed);
        if (!isRunning.has(keyOf(id)) && !awaitsRun) lifecycle.taskExited(attempt, task, exit, now);
      }
    }
    const describer = new TaskDescriber(this.parts.handle);
    for (const { id, attempt } of tasks) {
      const { tasks: records, stopReason: reason } = attempt.record;
      if (!isWithExecutor(records[id.index])) continue;
      if (reason) output.emit({ type: "stop-task", id, node, reason });
      else if (!isRunning.has(keyOf(id)))
        output.emit({ type: "run-task", id, task: describer.describe(attempt, id.index) });
    }
    for (const id of blockedNodes.get(node)?.stoppingTasks ?? [])
      if (!isRunning.has(keyOf(id))) blockedNodes.taskHasStopped(node, id);

    const lost = this.lostByNode.get(node);
    if (!lost) return false;
    this.forget(node);
    dispatcher.updateNode(node, { state: lost.state }, now);
    return true;
  }

  forget(node: string): void {
    if (this.lostByNode.delete(node)) this.parts.output.changes?.delete("lostNodes", node);
  }

  /** Returns the tasks that the node has been asked to run, and that have not exited. Throws if it is unknown. */
  tasksOn(node: string): TaskId[] {
    const { queue, store, blockedNodes } = this.parts;
    const holding = queue.replicasOn(node).flatMap(attemptsOf);
    const ids = holding.flatMap(({ record }) => record.tasks.map((_, index) => ({ attempt: record.id, index })));
    // A preempted task holds no resources while it stops.
    const evicted = blockedNodes.get(node)?.stoppingTasks.filter((id) => !ids.some((each) => isSameTask(each, id)));
    return [...ids, ...(evicted ?? [])].filter(({ attempt, index }) => {
      const task = store.liveAttempts.get(attempt)?.record.tasks[index];
      return task !== undefined && task.placement.node === node && isWithExecutor(task);
    });
  }

  private remember(record: LostNodeRecord): void {
    this.lostByNode.set(record.node, record);
    this.parts.output.changes?.put("lostNodes", record.node, record);
  }
}

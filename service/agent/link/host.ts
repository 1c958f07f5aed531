import type { NodeSpec, Resources } from "../../../sdk/model/types.js";
import type { ExitState } from "../../../sdk/scheduler/results.js";
import type { Assignment, ReadRequest, TaskId } from "../../protocol/messages.js";

/** This is the machine, as the link to the controllers sees it. Only `read` may throw. */
export interface Host {
  readonly node: NodeSpec;
  /**
   * This is called at most once for a task that the link holds. The host must note the task on disk before it starts
   * it, so that it can `adopt` it after a restart, and owes the news `ended` for it.
   */
  run(assignment: Assignment): void;
  /** This may be called many times, and only for a task that has not ended. */
  stop(id: TaskId, reason: ExitState): void;
  command(id: TaskId, key: string, payload: unknown): void;
  /** The task's end is committed, so its note may go. Its log and files should stay. */
  forget(id: TaskId): void;
  /** Rejects with a ServiceError, such as `not-found` or `not-allowed`, if there is nothing that may be read. */
  read(request: ReadRequest, signal: AbortSignal): Promise<AsyncIterable<Uint8Array>>;
  /** Returns what the machine really uses. It is called for each heartbeat. */
  usage?(): Resources | undefined;
}

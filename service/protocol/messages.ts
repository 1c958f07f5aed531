// What an agent and the primary say to each other, as one JSON object in each frame of a WebSocket that the agent opens.
//
//   1. The agent makes a token, saves it, and registers it at JOIN_PATH. It does this once.
//   2. It connects to CONNECT_PATH and gets `welcome`. It hangs up if the epoch is below one that it has seen.
//   3. It sends `hello` with every task that it holds, and then repeats the latest news of each.
//   4. It holds a task until `forget`, which the primary sends once the task's end is committed.
//
// So nothing is numbered or acknowledged: whatever a broken connection drops is made up for by step 3.
// Each side ignores the types and fields that it does not know, so that controllers and agents can be upgraded apart.
import type { NodeSpec, Resources } from "../../sdk/model/types.js";
import type { TaskId } from "../../sdk/scheduler/core/records.js";
import type { Task, TaskReport } from "../../sdk/scheduler/executor.js";
import type { ExitState } from "../../sdk/scheduler/results.js";
import type { ServiceErrorCode } from "./errors.js";

export type { TaskId };

export const JOIN_PATH = "/v1/agent/join";
export const CONNECT_PATH = "/v1/agent/connect";

/** A node has this label if it can run images. Its value is the runtime. */
export const CONTAINERS_LABEL = "containers";

/** Each side sends a heartbeat this often, in milliseconds. */
export const HEARTBEAT_INTERVAL = 1000;
export const MAX_MESSAGE_BYTES = 4 * 2 ** 20;
/** A read may have this many chunks on their way, of at most this size each. */
export const READ_WINDOW = 4;
export const MAX_CHUNK_BYTES = 2 ** 18;

export function taskKey({ attempt, index }: TaskId): string {
  return `${attempt}-${index}`;
}

export interface JoinRequest {
  node: string;
  /** The agent chooses its own token, so that a join whose answer was lost can be repeated. */
  token: string;
}

export interface Assignment {
  id: TaskId;
  /**
   * This names the job for good, in letters, digits and hyphens. A job's id may be used again, also by another account,
   * so a node keeps logs and files under this name.
   */
  jobKey: string;
  task: Task;
}

/** This asks for the log or a file of a task, which may have ended. */
export type ReadRequest = { jobKey: string; replica: number; task: string } & (
  | { kind: "log"; follow: boolean }
  /** A path that names a folder, as "" does, is answered with the names in it, one on each line. */
  | { kind: "file"; path: string }
);

export type TaskResult = { exitCode: number } | { error: string };

/** An error that comes before `started` means that the task could not be run, and one after it that it was lost. */
export type TaskNews =
  | { type: "started"; id: TaskId }
  | { type: "key"; id: TaskId; key: string; value: unknown }
  | { type: "report"; id: TaskId; report: TaskReport }
  | { type: "ended"; id: TaskId; result: TaskResult };

export type AgentMessage =
  | { type: "hello"; version: string; node: NodeSpec; tasks: TaskId[] }
  /** `usage` is what the whole machine really uses. */
  | { type: "heartbeat"; usage?: Resources }
  | TaskNews
  | { type: "read-opened"; read: number }
  | { type: "read-chunk"; read: number; base64: string }
  | { type: "read-ended"; read: number; error?: { code: ServiceErrorCode; message: string } };

export type ControllerMessage =
  | { type: "welcome"; epoch: number }
  | { type: "refused"; code: ServiceErrorCode; message: string }
  | { type: "heartbeat" }
  /** This may come again for a task that the agent holds. */
  | ({ type: "run" } & Assignment)
  | { type: "stop"; id: TaskId; reason: ExitState }
  | { type: "command"; id: TaskId; key: string; payload: unknown }
  | { type: "forget"; id: TaskId }
  | { type: "read"; read: number; request: ReadRequest }
  /** The reader has taken one chunk, so another may be sent. */
  | { type: "read-more"; read: number }
  | { type: "read-cancel"; read: number };

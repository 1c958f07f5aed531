// What the API takes and gives, beside the SDK's own types. Times are milliseconds since 1970.
import type { NodeView } from "../../sdk/model/results.js";
import type { NodeChange, Resources, Workload } from "../../sdk/model/types.js";
import type { JobStatus, SchedulerStatus } from "../../sdk/scheduler/results.js";

export interface Health {
  role: "primary" | "standby";
}

export interface JobSummary
  extends Pick<JobStatus, "id" | "state" | "exitCode" | "submittedAt" | "startedAt" | "endedAt"> {
  /** A cluster numbers its jobs in the order of their submission. An id may be used again, but a number is not. */
  number: number;
  user: string;
  account: string;
}

export interface Job extends JobSummary, Omit<JobStatus, "user"> {
  /** Nodes keep the job's logs and files under this name. */
  key: string;
  /** This is the workload as it was admitted. Its `duration` is the job's time limit. */
  workload: Workload;
}

export interface ClusterStatus extends SchedulerStatus {
  epoch: number;
  /** This is the primary's URL. */
  primary: string;
  /** This is the number of the latest event. */
  lastEvent: number;
}

/** `labels` and `resources` are added to the node's, and a label that is null is removed. Other fields replace. */
export interface NodeOverrides extends Omit<NodeChange, "labels" | "state"> {
  labels?: Record<string, string | null>;
}

export interface NodeUpdate extends NodeOverrides {
  state?: "ready" | "cordoned";
}

export interface NodeStatus extends NodeView {
  connected: boolean;
  /** This is the release of fleetfit that its agent last ran. */
  version: string;
  /** The whole machine really uses this much, as its agent last said. */
  usage?: Resources;
  /** An administrator has set these, and they take the place of what the agent reports. */
  overrides: NodeOverrides;
}

export interface User {
  name: string;
  role: "administrator" | "user";
}

/** A token is a user's, or lets nodes join, or is the one with which a node's agent connects. */
export interface Token {
  id: string;
  kind: "user" | "join" | "agent";
  user?: string;
  node?: string;
  description?: string;
  createdAt: number;
}

export interface TokenRequest {
  /** The default is `user`. */
  kind?: "user" | "join";
  /** The default is the caller. */
  user?: string;
  description?: string;
}

export interface NewToken extends Token {
  /** This is given only once, since only its hash is stored. */
  secret: string;
}

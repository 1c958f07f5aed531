// The answers, as the OpenAPI document describes them. The compiler holds each route's result to its schema. An answer
// may have more fields than are listed here, and later releases may add some.
import * as v from "valibot";

const text = v.string();
const number = v.number();
const amounts = v.record(text, number);
const { optional, array, object, picklist } = v;

const EXIT_STATES = ["exited", "schedule-failed", "lost", "canceled", "preempted", "timed-out"] as const;
const exit = { exitCode: optional(number), error: optional(text) };
const reasons = array(object({ reason: text, nodes: number }));

const wait = object({
  reason: text,
  until: optional(number),
  job: optional(text),
  node: optional(text),
  reasons: optional(reasons),
});

export const event = object({
  sequence: number,
  type: picklist(["queued", "matched", "created", "started", "exited"]),
  job: text,
  replica: number,
  task: text,
  time: number,
  attempt: optional(number),
  node: optional(text),
  state: optional(picklist(EXIT_STATES)),
  ...exit,
});

export const jobSummary = object({
  id: text,
  number,
  user: text,
  account: text,
  state: picklist(["queued", "matched", "running", ...EXIT_STATES]),
  exitCode: optional(number),
  submittedAt: number,
  startedAt: optional(number),
  endedAt: optional(number),
});

export const outcome = object({
  job: text,
  profile: text,
  rule: text,
  arm: optional(picklist(["incumbent", "challenger"])),
  met: optional(v.boolean()),
  latency: optional(number),
  turnaround: number,
});

const task = object({
  replica: number,
  task: text,
  node: text,
  gpus: array(number),
  state: picklist(["matched", "created", "started", ...EXIT_STATES]),
  ...exit,
});

export const job = object({
  ...jobSummary.entries,
  ...exit,
  key: text,
  workload: object({ id: text }),
  waiting: optional(wait),
  tasks: array(task),
  steps: array(event),
  outcome: optional(outcome),
});

export const queueEntry = object({ id: text, priority: number, replicas: number, submittedAt: number, waiting: wait });

export const keyValue = object({ version: number, value: v.unknown() });

const branch = { level: picklist(["zone", "rack", "host"]), name: optional(text), nodes: array(text) };
export const topology = object({ ...branch, children: array(object({ ...branch, children: array(object(branch)) })) });

export const service = object({
  id: text,
  state: picklist(["pending", "running", "degraded"]),
  replicas: number,
  running: number,
  waiting: optional(wait),
  overuse: array(object({ replica: number, task: text, resource: text, used: number, declared: number })),
});

const arm = object({ jobs: number, met: number, interval: v.tuple([number, number]) });
export const trial = object({
  profile: text,
  incumbent: arm,
  challenger: arm,
  verdict: picklist(["ahead", "behind", "undecided"]),
});

export const status = object({
  epoch: number,
  primary: text,
  lastEvent: number,
  jobs: object({ waiting: number, running: number, succeeded: number, failed: number, canceled: number }),
  nodes: number,
  utilization: amounts,
  services: array(service),
  trials: array(trial),
  accounts: array(object({ name: text, used: amounts })),
});

export const explanation = object({
  workload: text,
  decision: picklist(["place", "provision", "failure"]),
  attempts: array(object({})),
  reasons: optional(reasons),
  fixes: array(object({})),
});

export const node = object({
  id: text,
  pool: text,
  tier: text,
  state: picklist(["ready", "cordoned", "unreachable"]),
  connected: v.boolean(),
  version: text,
  labels: v.record(text, text),
  resources: amounts,
  free: amounts,
  usage: optional(object({})),
  gpus: array(object({ model: optional(text) })),
  replicas: array(object({ workload: text, replica: number, task: text })),
  overrides: object({}),
});

export const user = object({ name: text, role: picklist(["administrator", "user"]) });

export const token = object({
  id: text,
  kind: picklist(["user", "join", "agent"]),
  user: optional(text),
  node: optional(text),
  description: optional(text),
  createdAt: number,
});

export const health = object({ role: picklist(["primary", "standby"]) });

export const error = object({ error: object({ code: text, message: text, path: text }) });

import * as v from "valibot";
import { choice, fields, integer, name } from "../../../sdk/model/schema-parts.js";
import { workloadSchema } from "../../../sdk/model/schemas.js";
import { openOutput } from "../../controller/task-output.js";
import * as answers from "../answers.js";
import { DEFAULT_PAGE, flagInText, limitInText, numberInText, type Route, route, USERS } from "../route.js";

const MAX_WATCH_TIME = 60_000;

/** An agent reads a job's place and files on behalf of a task that fetches another's output. */
const READERS = [...USERS, "agent"] as const;

const whichTask = { replica: v.optional(numberInText(integer(0))), task: v.optional(name) };

export const JOB_ROUTES: readonly Route[] = [
  route({
    id: "submitJob",
    method: "POST",
    path: "/v1/jobs",
    summary: "Stores a job. With an Idempotency-Key that is known, it gives the first answer again.",
    roles: USERS,
    headers: { "Idempotency-Key": v.optional(name) },
    body: workloadSchema,
    status: 201,
    answer: answers.jobSummary,
    handle: ({ term, caller, headers, body }) => term.submissions.submit(caller.name, body, headers["Idempotency-Key"]),
  }),
  route({
    id: "listJobs",
    method: "GET",
    path: "/v1/jobs",
    summary: "Lists jobs, newest first. For the next page, give the last one's number as `before`.",
    roles: USERS,
    query: {
      only: v.optional(choice(["live", "ended"])),
      before: v.optional(numberInText(integer(0))),
      limit: limitInText,
    },
    answer: v.object({ jobs: v.array(answers.jobSummary) }),
    handle: async ({ term, scope, query }) => ({
      jobs: await term.jobs.list(scope, { ...query, limit: query.limit ?? DEFAULT_PAGE }),
    }),
  }),
  route({
    id: "getJob",
    method: "GET",
    path: "/v1/jobs/{id}",
    summary: "Gives the latest job of this id, with its state, times, tasks and steps.",
    roles: READERS,
    answer: answers.job,
    handle: ({ term, scope, params }) => term.jobs.get(params.id, scope),
  }),
  route({
    id: "cancelJob",
    method: "DELETE",
    path: "/v1/jobs/{id}",
    summary: "Stops a job or a service. Its tasks may take a moment to end.",
    roles: USERS,
    answer: answers.job,
    handle: ({ term, scope, params }) => term.jobs.cancel(params.id, scope),
  }),
  route({
    id: "getJobNodes",
    method: "GET",
    path: "/v1/jobs/{id}/nodes",
    summary: "Lists a job's nodes, also as a tree of zone, rack and host.",
    roles: USERS,
    answer: v.object({ nodes: v.array(v.string()), topology: v.array(answers.topology) }),
    async handle({ term, scope, params }) {
      const nodes = await term.jobs.nodesOf(params.id, scope);
      return { nodes, topology: term.scheduler.core.read.topologyOf(nodes) };
    },
  }),
  route({
    id: "getLog",
    method: "GET",
    path: "/v1/jobs/{id}/logs",
    summary: "Gives a task's log. With `follow`, it waits for the task to start, and goes on until the task ends.",
    roles: USERS,
    query: { ...whichTask, follow: v.optional(flagInText) },
    mediaType: "text/plain; charset=utf-8",
    handle: ({ term, scope, params, query: { follow = false, ...task }, hold }) =>
      openOutput(term, { id: params.id, scope, ...task, what: { kind: "log", follow } }, hold()),
  }),
  route({
    id: "getFile",
    method: "GET",
    path: "/v1/jobs/{id}/files/{path}",
    summary: "Gives a file in a task's folder or, for a folder, the names in it.",
    roles: READERS,
    query: whichTask,
    mediaType: "application/octet-stream",
    handle: ({ term, scope, params: { id, path = "" }, query, hold }) =>
      openOutput(term, { id, scope, ...query, what: { kind: "file", path } }, hold()),
  }),
  route({
    id: "watchKey",
    method: "GET",
    path: "/v1/jobs/{id}/keys/{key}",
    summary: "Gives a status key. With `version`, it waits for a later one, for up to `timeout` milliseconds.",
    roles: USERS,
    query: {
      version: v.optional(numberInText(integer(0))),
      timeout: v.optional(numberInText(integer(0, MAX_WATCH_TIME))),
    },
    answer: answers.keyValue,
    async handle({ term, scope, params: { id, key }, query: { version, timeout = MAX_WATCH_TIME }, hold }) {
      if (version === undefined) return term.jobs.watch(id, scope, key, 0, AbortSignal.abort());
      return term.jobs.watch(id, scope, key, version, hold(timeout));
    },
  }),
  route({
    id: "sendCommand",
    method: "POST",
    path: "/v1/jobs/{id}/commands",
    summary: "Sends a command to a job's running tasks, at most once, and says to how many.",
    roles: USERS,
    body: fields({ key: name, payload: v.optional(v.unknown()) }),
    answer: v.object({ tasks: v.number() }),
    handle: async ({ term, scope, params, body }) => ({
      tasks: await term.jobs.command(params.id, scope, body.key, body.payload),
    }),
  }),
  route({
    id: "listQueue",
    method: "GET",
    path: "/v1/queue",
    summary: "Lists the jobs that wait, in order, each with its reason.",
    roles: USERS,
    query: { limit: limitInText },
    answer: v.object({ queue: v.array(answers.queueEntry) }),
    handle: ({ term, scope, query }) => ({ queue: term.jobs.queue(scope, query.limit ?? DEFAULT_PAGE) }),
  }),
];

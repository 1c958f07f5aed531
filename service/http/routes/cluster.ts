import * as v from "valibot";
import { FleetfitError, show } from "../../../sdk/model/errors.js";
import { profileSchema } from "../../../sdk/model/intent/profile.js";
import { poolSchema, workloadSchema } from "../../../sdk/model/schemas.js";
import { isInScope } from "../../controller/access.js";
import type { ClusterStatus } from "../../protocol/api.js";
import * as answers from "../answers.js";
import { ADMINISTRATORS, type Call, limitInText, type Route, route, sameName, USERS } from "../route.js";

const DEFAULT_EXPLAINED_NODES = 20;

function statusOf({ term, scope }: Pick<Call, "term" | "scope">): ClusterStatus {
  const { epoch, address: primary, scheduler, jobs } = term;
  const status = scheduler.core.read.status(Date.now());
  const accounts = status.accounts.filter(({ name }) => isInScope(scope, name));
  return {
    epoch,
    primary,
    lastEvent: scheduler.lastEvent,
    ...status,
    services: jobs.services(scope, status.services),
    accounts,
  };
}

function serviceOf({ term, scope, params }: Call<"{id}">): ClusterStatus["services"][number] {
  const service = term.jobs.services(scope).find(({ id }) => id === params.id);
  if (!service) throw new FleetfitError("unknown-job", `there is no service ${show(params.id)}`);
  return service;
}

export const CLUSTER_ROUTES: readonly Route[] = [
  route({
    id: "getStatus",
    method: "GET",
    path: "/v1/status",
    summary:
      "Gives the counts of jobs and nodes, the utilization, the services, the trials of profiles and the quotas.",
    roles: USERS,
    answer: answers.status,
    handle: statusOf,
  }),
  route({
    id: "explain",
    method: "POST",
    path: "/v1/explain",
    summary:
      "Says where a workload would go on the fleet as it is, and what each node says to it. It ignores the queue.",
    roles: USERS,
    query: { limit: limitInText },
    body: workloadSchema,
    answer: answers.explanation,
    handle({ term, caller, scope, query: { limit = DEFAULT_EXPLAINED_NODES }, body }) {
      return term.submissions.explain(caller.name, scope, body, limit);
    },
  }),
  route({
    id: "listServices",
    method: "GET",
    path: "/v1/services",
    summary: "Lists the services.",
    roles: USERS,
    answer: v.object({ services: v.array(answers.service) }),
    handle: ({ term, scope }) => ({ services: term.jobs.services(scope) }),
  }),
  route({
    id: "getService",
    method: "GET",
    path: "/v1/services/{id}",
    summary: "Gives a service's state. The routes of the job with its id give its tasks, logs and files.",
    roles: USERS,
    answer: answers.service,
    handle: serviceOf,
  }),
  route({
    id: "putService",
    method: "PUT",
    path: "/v1/services/{id}",
    summary: "Starts a service, or updates it.",
    roles: USERS,
    body: workloadSchema,
    answer: answers.service,
    async handle(call) {
      const { term, caller, scope, params, body } = call;
      term.submissions.declare(caller.name, scope, sameName(body, "id", params.id));
      // The commit runs a scheduling cycle, after which the answer says where the service stands.
      await term.journal.committed();
      return serviceOf(call);
    },
  }),
  route({
    id: "deleteService",
    method: "DELETE",
    path: "/v1/services/{id}",
    summary: "Stops a service.",
    roles: USERS,
    async handle(call) {
      await call.term.jobs.cancel(serviceOf(call).id, call.scope);
    },
  }),
  route({
    id: "listPools",
    method: "GET",
    path: "/v1/pools",
    summary: "Lists the pools that have been declared. The pool `default` exists without that.",
    roles: USERS,
    answer: v.object({ pools: v.array(poolSchema) }),
    handle: ({ term }) => ({ pools: [...term.scheduler.pools] }),
  }),
  route({
    id: "putPool",
    method: "PUT",
    path: "/v1/pools/{name}",
    summary: "Adds a pool, or replaces it.",
    roles: ADMINISTRATORS,
    body: poolSchema,
    handle: ({ term, params, body }) => term.configuration.setPool(params.name, sameName(body, "name", params.name)),
  }),
  route({
    id: "deletePool",
    method: "DELETE",
    path: "/v1/pools/{name}",
    summary: "Deletes a pool that has no nodes.",
    roles: ADMINISTRATORS,
    handle: ({ term, params }) => term.configuration.setPool(params.name, undefined),
  }),
  route({
    id: "listProfiles",
    method: "GET",
    path: "/v1/profiles",
    summary: "Lists the profiles that take the place of the shipped ones.",
    roles: USERS,
    answer: v.object({ profiles: v.array(profileSchema) }),
    handle: ({ term }) => ({ profiles: term.configuration.profiles() }),
  }),
  route({
    id: "putProfile",
    method: "PUT",
    path: "/v1/profiles/{type}",
    summary: "Sets the profile for a type of intent. One with a challenger starts a trial, which the status reports.",
    roles: ADMINISTRATORS,
    body: profileSchema,
    handle: ({ term, params, body }) => term.configuration.setProfile(params.type, sameName(body, "type", params.type)),
  }),
  route({
    id: "deleteProfile",
    method: "DELETE",
    path: "/v1/profiles/{type}",
    summary: "Deletes a profile.",
    roles: ADMINISTRATORS,
    handle: ({ term, params }) => term.configuration.setProfile(params.type, undefined),
  }),
];

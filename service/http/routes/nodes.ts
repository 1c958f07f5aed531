import * as v from "valibot";
import { choice, dictionary, fields, text } from "../../../sdk/model/schema-parts.js";
import { nodeEntries } from "../../../sdk/model/schemas.js";
import type { NodeStatus } from "../../protocol/api.js";
import { JOIN_PATH } from "../../protocol/messages.js";
import { nameSchema, secretSchema } from "../../protocol/names.js";
import * as answers from "../answers.js";
import { ADMINISTRATORS, type Call, type Route, route, USERS } from "../route.js";

const updateSchema = fields({
  ...nodeEntries,
  labels: v.optional(dictionary(v.nullable(text))),
  state: v.optional(choice(["ready", "cordoned"])),
});

/** A user sees what is free on a node, but not whose jobs take the rest. */
function inScope({ term, scope }: Pick<Call, "term" | "scope">, node: NodeStatus): NodeStatus {
  return scope ? { ...node, replicas: node.replicas.filter(({ workload }) => term.jobs.live(workload, scope)) } : node;
}

export const NODE_ROUTES: readonly Route[] = [
  route({
    id: "listNodes",
    method: "GET",
    path: "/v1/nodes",
    summary: "Lists the nodes, each with its hardware, what is free, what it really uses, and its tasks.",
    roles: USERS,
    answer: v.object({ nodes: v.array(answers.node) }),
    handle: (call) => ({ nodes: call.term.nodes.list().map((node) => inScope(call, node)) }),
  }),
  route({
    id: "getNode",
    method: "GET",
    path: "/v1/nodes/{id}",
    summary: "Gives one node.",
    roles: USERS,
    answer: answers.node,
    handle: (call) => inScope(call, call.term.nodes.get(call.params.id)),
  }),
  route({
    id: "updateNode",
    method: "PATCH",
    path: "/v1/nodes/{id}",
    summary: "Cordons or reopens a node, or overrides what its agent reports. It stops no task.",
    roles: ADMINISTRATORS,
    body: updateSchema,
    answer: answers.node,
    handle({ term, params, body }) {
      term.nodes.update(params.id, body);
      return term.nodes.get(params.id);
    },
  }),
  route({
    id: "resetNode",
    method: "DELETE",
    path: "/v1/nodes/{id}/overrides",
    summary: "Drops a node's overrides.",
    roles: ADMINISTRATORS,
    answer: answers.node,
    handle({ term, params }) {
      term.nodes.dropOverrides(params.id);
      return term.nodes.get(params.id);
    },
  }),
  route({
    id: "drainNode",
    method: "POST",
    path: "/v1/nodes/{id}/drain",
    summary: "Cordons a node, and moves its services away. Its jobs run to their end.",
    roles: ADMINISTRATORS,
    answer: answers.node,
    handle({ term, params }) {
      term.nodes.drain(params.id);
      return term.nodes.get(params.id);
    },
  }),
  route({
    id: "removeNode",
    method: "DELETE",
    path: "/v1/nodes/{id}",
    summary: "Removes a node and revokes its token. Its tasks are lost.",
    roles: ADMINISTRATORS,
    handle: ({ term, params }) => term.nodes.remove(params.id),
  }),
  route({
    id: "joinNode",
    method: "POST",
    path: JOIN_PATH,
    summary: "Registers the token that an agent has chosen for its node. Only agents need this.",
    roles: ["administrator", "join"],
    body: v.object({ node: nameSchema, token: secretSchema }),
    handle: ({ term, caller, body }) => term.nodes.join(caller, body),
  }),
];

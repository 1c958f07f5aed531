import * as v from "valibot";
import { choice, fields, text } from "../../../sdk/model/schema-parts.js";
import { accountSchema } from "../../../sdk/scheduler/options.js";
import { isInScope } from "../../controller/access.js";
import { nameSchema } from "../../protocol/names.js";
import * as answers from "../answers.js";
import { ADMINISTRATORS, type Route, route, sameName, USERS } from "../route.js";

const MAX_DESCRIPTION_LENGTH = 1000;

export const ACCESS_ROUTES: readonly Route[] = [
  route({
    id: "listUsers",
    method: "GET",
    path: "/v1/users",
    summary: "Lists the users. One who is no administrator sees no other.",
    roles: USERS,
    answer: v.object({ users: v.array(answers.user) }),
    handle: ({ term, caller, scope }) => ({
      users: term.access.users.all().filter(({ name }) => !scope || name === caller.name),
    }),
  }),
  route({
    id: "putUser",
    method: "PUT",
    path: "/v1/users/{name}",
    summary: "Adds a user, or changes the role. To submit, a user must also be listed in an account.",
    roles: ADMINISTRATORS,
    body: fields({ name: nameSchema, role: choice(["administrator", "user"]) }),
    handle: ({ term, params, body }) => term.access.putUser(sameName(body, "name", params.name)),
  }),
  route({
    id: "deleteUser",
    method: "DELETE",
    path: "/v1/users/{name}",
    summary: "Deletes a user, with that user's tokens. The jobs go on.",
    roles: ADMINISTRATORS,
    handle: ({ term, params }) => term.configuration.deleteUser(params.name),
  }),
  route({
    id: "listAccounts",
    method: "GET",
    path: "/v1/accounts",
    summary: "Lists the caller's accounts or, for an administrator, all.",
    roles: USERS,
    answer: v.object({ accounts: v.array(accountSchema) }),
    handle: ({ term, scope }) => ({
      accounts: term.access.accounts.all().filter(({ name }) => isInScope(scope, name)),
    }),
  }),
  route({
    id: "putAccount",
    method: "PUT",
    path: "/v1/accounts/{name}",
    summary: "Adds an account, or replaces it. Jobs that run go on, also over a lowered quota.",
    roles: ADMINISTRATORS,
    body: accountSchema,
    handle: ({ term, params, body }) => term.configuration.putAccount(sameName(body, "name", params.name)),
  }),
  route({
    id: "deleteAccount",
    method: "DELETE",
    path: "/v1/accounts/{name}",
    summary: "Deletes an account that has no live jobs.",
    roles: ADMINISTRATORS,
    handle: ({ term, params }) => term.configuration.deleteAccount(params.name),
  }),
  route({
    id: "listTokens",
    method: "GET",
    path: "/v1/tokens",
    summary: "Lists the caller's tokens or, for an administrator, all. It gives no secrets.",
    roles: USERS,
    answer: v.object({ tokens: v.array(answers.token) }),
    handle: ({ term, caller }) => ({ tokens: term.access.tokensOf(caller) }),
  }),
  route({
    id: "createToken",
    method: "POST",
    path: "/v1/tokens",
    summary: "Makes a token for the caller. An administrator may also make one for another user, or a join token.",
    roles: USERS,
    body: fields({
      kind: v.optional(choice(["user", "join"])),
      user: v.optional(nameSchema),
      description: v.optional(v.pipe(text, v.maxLength(MAX_DESCRIPTION_LENGTH))),
    }),
    status: 201,
    answer: v.object({ ...answers.token.entries, secret: v.string() }),
    handle: ({ term, caller, body }) => term.access.createToken(caller, body),
  }),
  route({
    id: "deleteToken",
    method: "DELETE",
    path: "/v1/tokens/{id}",
    summary: "Revokes a token.",
    roles: USERS,
    handle({ term, caller, params }) {
      term.access.deleteToken(caller, params.id);
      term.nodes.dismissRevoked();
    },
  }),
];

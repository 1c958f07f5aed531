// Users, accounts and tokens: who a caller is, and whose jobs it may see.
import { createHash, randomBytes } from "node:crypto";
import { show } from "../../sdk/model/errors.js";
import { checkLimit } from "../../sdk/model/limits.js";
import type { Account } from "../../sdk/scheduler/options.js";
import type { NewToken, Token, TokenRequest, User } from "../protocol/api.js";
import { ServiceError } from "../protocol/errors.js";
import { newSecret } from "../protocol/secret.js";
import type { Scope } from "../store/reader.js";
import type { RecordRow } from "../store/tables.js";
import type { Journal } from "./journal.js";
import { SERVICE_LIMITS } from "./limits.js";
import { Settings } from "./settings.js";

const FIRST_USER = "admin";
const FIRST_ACCOUNT = "default";

export type Role = User["role"] | "join" | "agent";

export interface Caller {
  readonly role: Role;
  /** This is the name of the user or the node, or the id of a join token. */
  readonly name: string;
  /** This is the hash of its token. */
  readonly credential: string;
}

/** A token is a long random text, and no password, so a fast hash with no salt protects it. */
export function hashOf(text: string): string {
  return createHash("sha256").update(text).digest("hex");
}

export function notFound(what: string, name: string, path = ""): ServiceError {
  return new ServiceError("not-found", `there is no ${what} ${show(name)}`, path);
}

export function isInScope(scope: Scope, account: string | undefined): boolean {
  return scope === undefined || scope.includes(account as string);
}

export class Access {
  readonly users: Settings<User>;
  readonly accounts: Settings<Account>;
  /** The key is the hash of the secret. */
  private readonly tokens: Settings<Token>;
  private readonly credentialsByNode = new Map<string, string>();

  constructor(stored: readonly RecordRow[], journal: Journal) {
    this.users = new Settings("users", stored, journal);
    this.accounts = new Settings("accounts", stored, journal);
    this.tokens = new Settings("tokens", stored, journal);
    for (const hash of this.tokens.keys()) {
      const { node } = this.tokens.get(hash) as Token;
      if (node !== undefined) this.credentialsByNode.set(node, hash);
    }
  }

  /** A cluster in which no administrator has a token gets one, with the secret that `firstSecret` returns. */
  ensureAdministrator(firstSecret: () => string): void {
    if (this.administratorTokens().length > 0) return;
    if (this.users.keys().length === 0) this.accounts.set(FIRST_ACCOUNT, { name: FIRST_ACCOUNT, users: [FIRST_USER] });
    this.users.set(FIRST_USER, { name: FIRST_USER, role: "administrator" });
    this.addToken(firstSecret(), { kind: "user", user: FIRST_USER, description: "the first token" });
  }

  authenticate(authorization: string | undefined): Caller {
    const secret = /^Bearer +(\S+)$/i.exec(authorization ?? "")?.[1];
    if (!secret) throw new ServiceError("unauthenticated", 'there is no token; send "Authorization: Bearer TOKEN"');
    const credential = hashOf(secret);
    const token = this.tokens.get(credential);
    if (!token) throw new ServiceError("unauthenticated", "the cluster does not know this token");
    const role = token.kind === "user" ? (this.users.get(token.user as string) as User).role : token.kind;
    return { role, name: token.user ?? token.node ?? token.id, credential };
  }

  isValid({ credential }: Caller): boolean {
    return this.tokens.get(credential) !== undefined;
  }

  accountsOf(user: string): string[] {
    return this.accounts.all().flatMap(({ name, users }) => (users.includes(user) ? name : []));
  }

  putUser(user: User): void {
    if (user.role !== "administrator") this.keepAnAdministrator((token) => token.user === user.name);
    this.users.set(user.name, user);
  }

  /** The user's tokens go too, and the user leaves every account. */
  deleteUser(name: string): void {
    if (!this.users.get(name)) throw notFound("user", name);
    this.revoke((token) => token.user === name);
    for (const account of this.accounts.all().filter(({ users }) => users.includes(name)))
      this.accounts.set(account.name, { ...account, users: account.users.filter((user) => user !== name) });
    this.users.set(name, undefined);
  }

  tokensOf({ role, name }: Caller): Token[] {
    const tokens = this.tokens.all().filter(({ user }) => role === "administrator" || user === name);
    return tokens.sort((a, b) => a.createdAt - b.createdAt);
  }

  createToken(caller: Caller, { kind = "user", user: named, description }: TokenRequest): NewToken {
    if (kind === "join" && named !== undefined)
      throw new ServiceError("contradiction", "a join token belongs to no user", "user");
    const user = kind === "user" ? (named ?? caller.name) : undefined;
    if (caller.role !== "administrator" && user !== caller.name)
      throw new ServiceError("not-allowed", "a user may make tokens only for that same user");
    if (user !== undefined && !this.users.get(user)) throw notFound("user", user, "user");
    const alike = this.tokens.all().filter((token) => token.kind === kind && token.user === user);
    checkLimit(alike.length + 1, SERVICE_LIMITS.tokensPerUser, "tokens of one holder");
    const secret = newSecret();
    return { ...this.addToken(secret, { kind, user, description }), secret };
  }

  deleteToken(caller: Caller, id: string): void {
    if (!this.tokensOf(caller).some((token) => token.id === id)) throw notFound("token", id);
    this.revoke((token) => token.id === id);
  }

  /** Says whether the node's agent has this secret, another, or none. */
  secretOfNode(node: string, secret: string): "same" | "other" | "none" {
    const credential = this.credentialsByNode.get(node);
    if (credential === undefined) return "none";
    return credential === hashOf(secret) ? "same" : "other";
  }

  /** Without a secret, the node is left with no token. */
  setSecretOfNode(node: string, secret: string | undefined): void {
    if (secret !== undefined && this.tokens.get(hashOf(secret))) {
      const advice = "if the node's id has changed, give the agent a new data folder";
      throw new ServiceError("duplicate-id", `this token already has another holder; ${advice}`, "token");
    }
    if (this.credentialsByNode.has(node)) this.revoke((token) => token.node === node);
    if (secret === undefined) return;
    this.addToken(secret, { kind: "agent", node });
    this.credentialsByNode.set(node, hashOf(secret));
  }

  private addToken(secret: string, holder: Omit<Token, "id" | "createdAt">): Token {
    const token = { id: randomBytes(8).toString("hex"), ...holder, createdAt: Date.now() };
    this.tokens.set(hashOf(secret), token);
    return token;
  }

  private revoke(isRevoked: (token: Token) => boolean): void {
    this.keepAnAdministrator(isRevoked);
    for (const hash of this.tokens.keys()) {
      const token = this.tokens.get(hash) as Token;
      if (!isRevoked(token)) continue;
      this.tokens.set(hash, undefined);
      if (token.node !== undefined) this.credentialsByNode.delete(token.node);
    }
  }

  private administratorTokens(): Token[] {
    return this.tokens.all().filter(({ user }) => user !== undefined && this.users.get(user)?.role === "administrator");
  }

  private keepAnAdministrator(isLost: (token: Token) => boolean): void {
    if (this.administratorTokens().every(isLost))
      throw new ServiceError("not-allowed", "no administrator would be left with a token; make another first");
  }
}

// A route is declared once. The checks of a request and the OpenAPI document both come from the declaration.
import * as v from "valibot";
import { FleetfitError, show } from "../../sdk/model/errors.js";
import { integer } from "../../sdk/model/schema-parts.js";
import type { Caller, Role } from "../controller/access.js";
import { SERVICE_LIMITS } from "../controller/limits.js";
import type { Term } from "../controller/term.js";
import type { Scope } from "../store/reader.js";

export const ADMINISTRATORS: readonly Role[] = ["administrator"];
export const USERS: readonly Role[] = ["administrator", "user"];

/** This is an answer that is no JSON. */
export type Bytes = AsyncIterable<Uint8Array | string> | Iterable<string>;

type Entries = Record<string, v.GenericSchema>;
type Values<E extends Entries> = { [Key in keyof E]: v.InferOutput<E[Key]> };
type ParameterNames<Path> = Path extends `${string}{${infer Name}}${infer Rest}` ? Name | ParameterNames<Rest> : never;

export interface Call<Path = string, Query = unknown, Headers = unknown, Body = unknown> {
  readonly term: Term;
  readonly caller: Caller;
  readonly scope: Scope;
  readonly params: Record<ParameterNames<Path>, string>;
  readonly query: Query;
  readonly headers: Headers;
  readonly body: Body;
  /** Counts the request as a stream. The signal is aborted when the caller leaves, the term ends or the time is up. */
  hold(timeout?: number): AbortSignal;
}

export interface Route<
  Path extends string = string,
  Query extends Entries = Entries,
  Headers extends Entries = Entries,
  Body = unknown,
  Answer = unknown,
> {
  readonly id: string;
  readonly method: "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
  /** A parameter is a name, except that `{path}` takes all the rest. */
  readonly path: Path;
  readonly summary: string;
  readonly roles: readonly Role[];
  readonly query?: Query;
  readonly headers?: Headers;
  readonly body?: v.GenericSchema<unknown, Body>;
  /** The default is 200, or 204 if there is no answer. */
  readonly status?: 201;
  /** The answer is JSON of this schema, or else `Bytes` of the media type. */
  readonly answer?: v.GenericSchema<unknown, Answer>;
  readonly mediaType?: string;
  /** Nothing that it returns is sent before all that it could have seen or changed is committed. */
  handle(call: Call<Path, Values<Query>, Values<Headers>, Body>): NoInfer<Answer> | Promise<NoInfer<Answer>>;
}

export function route<Path extends string, Query extends Entries, Headers extends Entries, Body, Answer>(
  declaration: Route<Path, Query, Headers, Body, Answer>,
): Route {
  return declaration as unknown as Route;
}

/** A query's values are text. What is no number stays text, so that the error quotes it. */
export function numberInText(schema: v.GenericSchema<number>): v.GenericSchema<unknown, number> {
  return v.pipe(
    v.unknown(),
    v.transform((text) => (/^\d+$/.test(text as string) ? Number(text) : text) as number),
    schema,
  );
}

export const flagInText: v.GenericSchema<unknown, boolean> = v.pipe(
  v.picklist(["true", "false", "1", "0", ""], "true or false"),
  v.transform((text) => text !== "false" && text !== "0"),
  v.boolean(),
);

export const DEFAULT_PAGE = 1000;
export const limitInText = v.optional(numberInText(integer(1, SERVICE_LIMITS.page)));

/** Returns the body if it names the same thing as the URL does. */
export function sameName<Key extends string, T extends Record<Key, string>>(body: T, key: Key, name: string): T {
  if (body[key] === name) return body;
  throw new FleetfitError("contradiction", `it is ${show(body[key])}, but the URL says ${show(name)}`, {
    segments: [key],
  });
}

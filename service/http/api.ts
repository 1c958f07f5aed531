// Answers a request as the primary: it checks the caller and the input, calls the route, and waits for the commit.
import { once } from "node:events";
import type { IncomingMessage, ServerResponse } from "node:http";
import { TrieRouter } from "hono/router/trie-router";
import type { Logger } from "pino";
import type * as v from "valibot";
import { show } from "../../sdk/model/errors.js";
import { fields } from "../../sdk/model/schema-parts.js";
import { parse } from "../../sdk/model/validate.js";
import type { Caller } from "../controller/access.js";
import type { Term } from "../controller/term.js";
import { refusalOf, ServiceError } from "../protocol/errors.js";
import { nameSchema } from "../protocol/names.js";
import type { Metrics } from "./metrics.js";
import { readJson } from "./request-body.js";
import { COMMON_HEADERS, sendError, sendJson } from "./responses.js";
import type { Bytes, Route } from "./route.js";
import { allRoutes } from "./routes/index.js";
import { Throttle } from "./throttle.js";

export interface ApiOptions {
  readonly logger: Logger;
  readonly metrics: Metrics;
  /** One caller may make this many requests a second. */
  readonly maxRate: number;
}

interface Endpoint {
  readonly route: Route;
  readonly querySchema: v.GenericSchema<unknown, Record<string, unknown>>;
}

interface Exchange {
  readonly term: Term;
  readonly request: IncomingMessage;
  readonly response: ServerResponse;
  caller?: Caller;
  route?: Route;
  /** A stream has this. */
  signal?: AbortSignal;
}

function decodeParameter(text: string, key: string): string {
  let decoded: string;
  try {
    decoded = decodeURIComponent(text);
  } catch {
    throw new ServiceError("syntax", `${show(text)} is not percent-encoded UTF-8`, key);
  }
  return key === "path" ? decoded : parse(nameSchema, decoded, [key]);
}

export class Api {
  private readonly options: ApiOptions;
  private readonly throttle: Throttle;
  private readonly router = new TrieRouter<Endpoint>();

  constructor(options: ApiOptions) {
    this.options = options;
    this.throttle = new Throttle(options.maxRate);
    for (const route of allRoutes(options.metrics)) {
      const endpoint = { route, querySchema: fields(route.query ?? {}) };
      const paths = route.path.endsWith("/{path}")
        ? ["", "/", "/:path{.+}"].map((rest) => route.path.replace("/{path}", rest))
        : [route.path];
      for (const path of paths) this.router.add(route.method, path.replace(/{(\w+)}/g, ":$1"), endpoint);
    }
  }

  async answer(term: Term, request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { logger, metrics } = this.options;
    const exchange: Exchange = { term, request, response };
    try {
      await this.call(exchange);
    } catch (error) {
      const refusal = refusalOf(error);
      const isCutOff = response.destroyed || request.errored || exchange.signal?.aborted;
      if (!refusal && !isCutOff) logger.error({ err: error }, "a request has failed");
      // A refusal, such as that of an id in use, may rest on a change that is not committed yet.
      const lost: ServiceError | undefined = await term.journal.committed().catch((cause) => cause);
      sendError(
        response,
        lost ?? refusal ?? new ServiceError("internal", "this is a fault in fleetfit; its log has more"),
      );
    }
    const { method, url } = request;
    const status = response.statusCode;
    metrics.requests.inc({ route: exchange.route?.id ?? "none", status });
    logger[method === "GET" && status !== 401 ? "debug" : "info"](
      { method, url, status, caller: exchange.caller?.name },
      "request",
    );
  }

  private async call(exchange: Exchange): Promise<void> {
    const { term, request, response } = exchange;
    exchange.caller = term.access.authenticate(request.headers.authorization);
    this.throttle.countRequest(exchange.caller);
    const [, path, search] = /^([^?]*)(.*)$/s.exec(request.url ?? "") as string[];
    const [match] = this.router.match(request.method ?? "", path)[0];
    if (!match) throw new ServiceError("not-found", `there is no route ${request.method} ${show(path)}`);
    const [{ route, querySchema }, rawParams] = match as [Endpoint, Record<string, string>];
    exchange.route = route;
    this.authorize(exchange);
    const params = Object.fromEntries(
      Object.entries(rawParams).map(([key, text]) => [key, decodeParameter(text, key)]),
    );
    const query = parse(querySchema, Object.fromEntries(new URLSearchParams(search)));
    const headers = Object.fromEntries(
      Object.entries(route.headers ?? {}).map(([key, schema]) => [
        key,
        parse(schema, request.headers[key.toLowerCase()], [key]),
      ]),
    );
    const body = route.body && parse(route.body, await readJson(request));
    // The caller's rights may have changed while a slow body arrived.
    const caller = route.body
      ? this.authorize(exchange, term.access.authenticate(request.headers.authorization))
      : exchange.caller;
    const hold = (timeout?: number): AbortSignal => this.hold(exchange, timeout);
    const result = await route.handle({
      term,
      caller,
      scope: term.scopeOf(caller),
      params,
      query,
      headers,
      body,
      hold,
    });
    // The result may share objects with the core, which goes on changing while the commit is awaited.
    const text = route.answer && JSON.stringify(result);
    await term.journal.committed();
    if (text) sendJson(response, route.status ?? 200, text);
    else if (route.mediaType) await this.stream(exchange, route.mediaType, result as Bytes);
    else response.writeHead(204).end();
  }

  private authorize(exchange: Exchange, caller = exchange.caller as Caller): Caller {
    const { roles } = exchange.route as Route;
    if (roles.includes(caller.role)) return caller;
    throw new ServiceError(
      "not-allowed",
      `this token has the role ${caller.role}, but this needs ${roles.join(" or ")}`,
    );
  }

  private hold(exchange: Exchange, timeout: number | undefined): AbortSignal {
    const { term, response, caller } = exchange;
    if (response.destroyed) throw new ServiceError("unavailable", "the caller has left");
    const release = this.throttle.openStream(caller as Caller);
    const controller = new AbortController();
    const abort = (): void => controller.abort();
    const timer = timeout === undefined ? undefined : setTimeout(abort, timeout);
    term.journal.signal.addEventListener("abort", abort, { signal: controller.signal });
    response.once("close", () => {
      clearTimeout(timer);
      release();
      abort();
    });
    exchange.signal = controller.signal;
    return controller.signal;
  }

  private async stream(
    { term, request, response, caller, signal }: Exchange,
    mediaType: string,
    bytes: Bytes,
  ): Promise<void> {
    // The last header keeps nginx from holding a stream back.
    response.writeHead(200, { "content-type": mediaType, ...COMMON_HEADERS, "x-accel-buffering": "no" }).flushHeaders();
    for await (const chunk of bytes) {
      if (term.access.authenticate(request.headers.authorization).role !== caller?.role)
        throw new ServiceError("not-allowed", "the caller's role has changed");
      if (!response.write(chunk) && signal) await once(response, "drain", { signal });
    }
    response.end();
  }
}

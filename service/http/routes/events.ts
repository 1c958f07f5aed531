import { PassThrough, pipeline } from "node:stream";
import * as v from "valibot";
import { integer } from "../../../sdk/model/schema-parts.js";
import type { EventPage } from "../../controller/event-log.js";
import { nameSchema } from "../../protocol/names.js";
import { type Bytes, numberInText, type Route, route, USERS } from "../route.js";

/** A comment this often keeps a proxy from closing a quiet stream. */
const KEEP_ALIVE_INTERVAL = 15_000;

async function* serverSentEvents(pages: AsyncIterable<EventPage>): AsyncGenerator<string> {
  for await (const page of pages) yield page.map(({ sequence, body }) => `id: ${sequence}\ndata: ${body}\n\n`).join("");
}

function keptAlive(events: AsyncIterable<string>): Bytes {
  const stream = new PassThrough();
  const timer = setInterval(() => stream.writableLength === 0 && stream.write(":\n\n"), KEEP_ALIVE_INTERVAL);
  return pipeline(events, stream, () => clearInterval(timer));
}

const position = v.optional(numberInText(integer(0)));

export const EVENT_ROUTE: Route = route({
  id: "followEvents",
  method: "GET",
  path: "/v1/events",
  summary: "Streams events, each with its number as its id. It resumes after a number, or starts with the oldest kept.",
  roles: USERS,
  query: { after: position, job: v.optional(nameSchema) },
  headers: { "Last-Event-ID": position },
  mediaType: "text/event-stream",
  async handle({ term, caller, scope, query, headers, hold }) {
    const signal = hold();
    const job = query.job === undefined ? undefined : await term.jobs.get(query.job, scope);
    const from = await term.events.start(headers["Last-Event-ID"] ?? query.after);
    return keptAlive(serverSentEvents(term.events.follow(from, () => term.scopeOf(caller), job?.number, signal)));
  },
});

import * as v from "valibot";
import type { Metrics } from "../metrics.js";
import { openApiDocument } from "../openapi.js";
import { type Route, route, USERS } from "../route.js";
import { ACCESS_ROUTES } from "./access.js";
import { CLUSTER_ROUTES } from "./cluster.js";
import { EVENT_ROUTE } from "./events.js";
import { JOB_ROUTES } from "./jobs.js";
import { NODE_ROUTES } from "./nodes.js";

/** Only `/healthz` and the agents' WebSocket are answered elsewhere, since neither is an ordinary call to the primary. */
export function allRoutes(metrics: Pick<Metrics, "text">): readonly Route[] {
  let document: object | undefined;
  const routes: readonly Route[] = [
    ...JOB_ROUTES,
    EVENT_ROUTE,
    ...CLUSTER_ROUTES,
    ...NODE_ROUTES,
    ...ACCESS_ROUTES,
    route({
      id: "getMetrics",
      method: "GET",
      path: "/metrics",
      summary: "Gives the primary's metrics, for Prometheus.",
      roles: USERS,
      mediaType: "text/plain; version=0.0.4; charset=utf-8",
      handle: async ({ term }) => [await metrics.text(term)],
    }),
    route({
      id: "getOpenApi",
      method: "GET",
      path: "/v1/openapi.json",
      summary: "Gives this document.",
      roles: USERS,
      answer: v.object({}),
      handle: () => (document ??= openApiDocument(routes)),
    }),
  ];
  return routes;
}

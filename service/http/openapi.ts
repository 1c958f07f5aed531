// Makes the OpenAPI document from the routes' declarations.
import { toJsonSchema, toJsonSchemaDefs } from "@valibot/to-json-schema";
import type * as v from "valibot";
import manifest from "../../package.json" with { type: "json" };
import {
  gpuRequestSchema,
  poolSchema,
  resourcesSchema,
  selectorSchema,
  workloadSchema,
} from "../../sdk/model/schemas.js";
import * as answers from "./answers.js";
import type { Route } from "./route.js";

const COMPONENTS: Record<string, v.GenericSchema> = {
  Workload: workloadSchema,
  Pool: poolSchema,
  Resources: resourcesSchema,
  Selector: selectorSchema,
  GpuRequest: gpuRequestSchema,
  Job: answers.job,
  JobSummary: answers.jobSummary,
  JobEvent: answers.event,
  Service: answers.service,
  Node: answers.node,
  Error: answers.error,
};

/** What a function checks cannot be said in JSON Schema. */
const CONVERSION = {
  target: "draft-2020-12",
  typeMode: "output",
  errorMode: "ignore",
  overrideRef: ({ referenceId }: { referenceId: string }) => `#/components/schemas/${referenceId}`,
} as const;

function jsonSchemaOf(schema: v.GenericSchema): object {
  const { $schema: _, $defs: __, ...rest } = toJsonSchema(schema, { ...CONVERSION, definitions: COMPONENTS });
  return rest;
}

function json(schema: v.GenericSchema): object {
  return { "application/json": { schema: jsonSchemaOf(schema) } };
}

function parametersOf({ path, query = {}, headers = {} }: Route): object[] {
  const optional = (place: string, entries: Record<string, v.GenericSchema>): object[] =>
    Object.entries(entries).map(([name, schema]) => ({ name, in: place, schema: jsonSchemaOf(schema) }));
  const inPath = [...path.matchAll(/{(\w+)}/g)].map(([, name]) => ({
    name,
    in: "path",
    required: true,
    schema: { type: "string" },
  }));
  return [...inPath, ...optional("query", query), ...optional("header", headers)];
}

function operationOf(route: Route): object {
  const { id, summary, roles, body, answer, mediaType, status } = route;
  const content = answer ? json(answer) : mediaType && { [mediaType]: {} };
  return {
    operationId: id,
    summary,
    description: `Roles: ${roles.join(", ")}.`,
    parameters: parametersOf(route),
    requestBody: body && { required: true, content: json(body) },
    responses: {
      [status ?? (content ? 200 : 204)]: { description: "It has succeeded.", content },
      default: { $ref: "#/components/responses/Refusal" },
    },
  };
}

export function openApiDocument(routes: readonly Route[]): object {
  const health = {
    operationId: "getHealth",
    summary: "Says whether this controller leads.",
    security: [],
    responses: { 200: { description: "It is up.", content: json(answers.health) } },
  };
  const paths: Record<string, object> = { "/healthz": { get: health } };
  for (const route of routes)
    paths[route.path] = { ...paths[route.path], [route.method.toLowerCase()]: operationOf(route) };
  return {
    openapi: "3.1.0",
    info: { title: "fleetfit", version: manifest.version },
    security: [{ token: [] }],
    paths,
    components: {
      securitySchemes: { token: { type: "http", scheme: "bearer" } },
      responses: {
        Refusal: { description: "It was refused. A 429 or 503 has Retry-After.", content: json(answers.error) },
      },
      schemas: toJsonSchemaDefs(COMPONENTS, CONVERSION),
    },
  };
}

import { Readable } from "node:stream";
import Ajv from "ajv/dist/2020.js";
import { describe, expect, test } from "vitest";
import { Client } from "../../service/client/client.js";
import { DATABASES, job, newDatabase, startAgent, startController } from "./support/cluster.js";

const HUGE = JSON.stringify(job("a", { env: { A: "x".repeat(2 ** 20) } }));

describe.each(DATABASES)("on %s", (kind) => {
  test("bad input is refused with its code and path, and costs no term", async () => {
    const { call, admin } = await startController(await newDatabase(kind));
    const { epoch } = await admin.getStatus();
    const cases = [
      ["POST /v1/jobs", job("a", { resorces: {} }), 400, "unknown-key", "resorces"],
      ["POST /v1/jobs", job("a", { resources: { cpu: "lots" } }), 400, "invalid-value", "resources.cpu"],
      ["POST /v1/jobs", { id: "a" }, 400, "missing-key", "command"],
      ...["a\0", "a\ud800", ".."].map((id) => ["POST /v1/jobs", job(id), 400, "invalid-value", "id"]),
      ["POST /v1/jobs", job("a".repeat(3000)), 400, "limit-exceeded", "id"],
      ["POST /v1/jobs", job("a", { replicas: 10_001 }), 400, "limit-exceeded", "replicas"],
      ["POST /v1/jobs", '{"id": "a", "id": "b"}', 400, "syntax", "id"],
      ...["", "{", "{} {}", "id: a"].map((text) => ["POST /v1/jobs", text, 400, "syntax", ""]),
      ["POST /v1/jobs", "null", 400, "invalid-value", ""],
      ["POST /v1/jobs", "[".repeat(200_000) + "]".repeat(200_000), 400, "limit-exceeded", ""],
      ["POST /v1/jobs", HUGE, 413, "too-large", ""],
      ["POST /v1/jobs", Readable.from([HUGE]), 413, "too-large", ""],
      ["GET /v1/jobs?limit=many", undefined, 400, "invalid-value", "limit"],
      ["GET /v1/jobs?limt=1", undefined, 400, "unknown-key", "limt"],
      ["GET /v1/jobs/%00", undefined, 400, "invalid-value", "id"],
      ["GET /v1/jobs/%ff", undefined, 400, "syntax", "id"],
      ["GET /v1/events?after=99", undefined, 404, "not-found", "after"],
      ["GET /v2/jobs", undefined, 404, "not-found", ""],
      ["PATCH /v1/nodes/none", {}, 404, "unknown-node", ""],
      ["PUT /v1/services/a", job("b"), 400, "contradiction", "id"],
      ["PUT /v1/accounts/a", { name: "a", users: ["nobody"] }, 400, "invalid-value", "users[0]"],
    ];
    for (const [line, body, ...expected] of cases) {
      const response = await call(...line.split(" "), { body, duplex: "half" });
      const { code, path } = (await response.json()).error;
      expect([line, response.status, code, path]).toEqual([line, ...expected]);
    }
    expect(await admin.getStatus()).toMatchObject({ epoch, lastEvent: 0 });
  });
});

test("a full queue, too many streams and too many requests get 429 with Retry-After", async () => {
  const outcomeOf = ({ status, headers }) => [status, headers.get("retry-after")];
  const { call, admin, addUser } = await startController(undefined, { maxJobs: 1 });
  await admin.submitJob(job("a"));
  expect(outcomeOf(await call("POST", "/v1/jobs", { body: job("b") }))).toEqual([429, "1"]);
  await admin.cancelJob("a");
  await admin.submitJob(job("b"));

  const streams = await Promise.all(Array.from({ length: 65 }, () => call("GET", "/v1/events")));
  expect(streams.filter(({ ok }) => !ok).map(outcomeOf)).toEqual([[429, "1"]]);
  expect((await call("GET", "/v1/events", { token: (await addUser("ann")).secret })).status).toBe(200);
  for (const { body } of streams) await body.cancel();
  await expect.poll(async () => (await call("GET", "/v1/events")).status, { timeout: 10_000 }).toBe(200);

  const slow = await startController(undefined, { maxRate: 2 });
  const answers = await Promise.all(Array.from({ length: 30 }, () => slow.call("GET", "/v1/status")));
  expect(new Set(answers.map((answer) => outcomeOf(answer).join()))).toEqual(new Set(["200,", "429,1"]));
});

test("the OpenAPI document describes the real answers, and the client has each of its operations", async () => {
  const { url, call, admin } = await startController();
  const agent = startAgent("x", url, { node: { gpus: [{ model: "T4" }] } });
  await admin.putService(job("x", { gpu: { count: 1 } }));
  await admin.submitJob(job("waits", { resources: { cpu: 99 } }));
  await admin.putPool({ name: "lab", tiers: [{ name: "own" }] });
  await agent.tell("x", { type: "key", key: "x", value: 1 });
  await admin.watchKey("x", "x", { version: 0 });

  const { paths, components } = await (await call("GET", "/v1/openapi.json")).json();
  const ajv = new Ajv({ strict: false });
  for (const [path, { get }] of Object.entries(paths)) {
    const { schema } = get?.responses[200].content["application/json"] ?? {};
    if (!schema) continue;
    const answer = await (await call("GET", path.replace(/{\w+}/g, "x"))).json();
    ajv.validate({ ...schema, components }, answer);
    expect([path, ajv.errors]).toEqual([path, null]);
  }
  const { schema } = paths["/v1/jobs"].post.requestBody.content["application/json"];
  expect([job("a"), job("a", { resorces: {} })].map(ajv.compile({ ...schema, components }))).toEqual([true, false]);
  expect(paths["/v1/jobs"].get.parameters).toContainEqual({
    name: "limit",
    in: "query",
    schema: { type: "integer", minimum: 1, maximum: 10_000 },
  });

  const operations = Object.values(paths)
    .flatMap(Object.values)
    .map(({ operationId }) => operationId);
  expect(operations.filter((id) => !(id in Client.prototype))).toEqual([
    "getHealth",
    "joinNode",
    "getMetrics",
    "getOpenApi",
  ]);

  const metrics = (await (await call("GET", "/metrics")).text()).split("\n");
  const lines = [
    'fleetfit_jobs{state="waiting"} 1',
    "fleetfit_nodes_connected 1",
    'fleetfit_requests_total{route="submitJob",status="201"} 1',
  ];
  expect(metrics).toEqual(expect.arrayContaining(lines));
});

test("beyond loopback it needs TLS, or a proxy that has it", async () => {
  await expect(startController(undefined, { host: "0.0.0.0" })).rejects.toThrow(
    "give --tls-cert and --tls-key, or --behind-proxy",
  );
});

// A service that holds one fleet between calls: node examples/service/server.js [FLEET] [--port N] [--host NAME]
import { readFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { serve } from "@hono/node-server";
import { createFleet } from "fleetfit";
import { readFleet } from "fleetfit/formats";
import { bodyOf, EXPLAIN_DEFAULTS, jsonApi, refusal } from "../json-api.js";

const MAX_BYTES = 16 * 2 ** 20;

/** The solver's calls are synchronous, so two requests can never be given the same room. */
function routes(fleet) {
  const call = (required, optional, answer) => async (context) =>
    context.json(answer(await bodyOf(context, required, optional)));
  const apply = ({ plan, workloads }) => {
    fleet.apply(plan, workloads);
    return { applied: true };
  };
  const explain = ({ workload, options }) => fleet.explain(workload, { ...EXPLAIN_DEFAULTS, ...options });
  const plan = ({ workloads, options }) => fleet.plan(workloads, options);
  const place = ({ workloads, options }) => fleet.place(workloads, options);
  const drain = ({ selector }) => fleet.drain(selector);
  const release = ({ id, replica }) => ({ released: fleet.release(id, replica) });
  return jsonApi(MAX_BYTES)
    .use(refuseWebPages)
    .get("/fleet", (context) => context.json(fleet.toJSON()))
    .post("/plan", call(["workloads"], ["options"], plan))
    .post("/place", call(["workloads"], ["options"], place))
    .post("/explain", call(["workload"], ["options"], explain))
    .post("/drain", call(["selector"], [], drain))
    .post("/apply", call(["plan"], ["workloads"], apply))
    .post("/release", call(["id"], ["replica"], release));
}

/** There is no login, and any page open in a browser on this machine can post to loopback. */
function refuseWebPages({ req }, next) {
  if (req.header("origin")) throw refusal(403, "forbidden", "this service does not answer web pages");
  return next();
}

function fail({ message }) {
  console.error(`error: ${message}`);
  process.exit(2);
}

try {
  const options = { port: { type: "string", default: "8080" }, host: { type: "string", default: "127.0.0.1" } };
  const { values, positionals } = parseArgs({ options, allowPositionals: true });
  const [name = "examples/quickstart/fleet.yaml"] = positionals;
  const { fetch } = routes(createFleet(readFleet(readFileSync(name, "utf8"), { name })));
  const announce = ({ port }) => console.log(`Listening on http://${values.host}:${port}`);
  serve({ fetch, hostname: values.host, port: Number(values.port) }, announce).on("error", fail);
} catch (error) {
  fail(error);
}

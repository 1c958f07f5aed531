// A stateless edge worker: each request brings its own fleet.
import { createFleet } from "fleetfit";
import { bodyOf, EXPLAIN_DEFAULTS, jsonApi, refusal } from "../json-api.js";

const MAX_BYTES = 2 ** 20;
/** With `count` or `replicas`, a few bytes can stand for more than a worker's memory holds. */
const MAX_COPIES = 50_000;

function checkCopies(entries, key, what) {
  const copies = [entries].flat().reduce((sum, entry) => sum + (Number(entry?.[key]) || 1), 0);
  if (copies > MAX_COPIES) throw refusal(413, "limit-exceeded", `this worker takes at most ${MAX_COPIES} ${what}`);
}

function load(document) {
  checkCopies(document?.nodes, "count", "nodes");
  // "wasm" throws where "auto" would fall back, so a build that misses the workerd condition is noticed.
  return createFleet(document, { engine: "wasm" });
}

export default jsonApi(MAX_BYTES)
  .post("/place", async (context) => {
    const { fleet, workloads, options } = await bodyOf(context, ["fleet", "workloads"], ["options"]);
    checkCopies(workloads, "replicas", "replicas");
    return context.json(load(fleet).plan(workloads, options));
  })
  .post("/explain", async (context) => {
    const { fleet, workload, options } = await bodyOf(context, ["fleet", "workload"], ["options"]);
    checkCopies(workload, "replicas", "replicas");
    return context.json(load(fleet).explain(workload, { ...EXPLAIN_DEFAULTS, ...options }));
  });

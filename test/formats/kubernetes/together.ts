// Reads a dump and manifests as one cluster, as the command does.
import { cel } from "../../../sdk/formats/cel/index.js";
import { Input } from "../../../sdk/formats/read.js";
import { createFleet } from "../../../sdk/index.js";
import { listOf } from "./objects.js";

export function readTogether(dump, manifests = [], { disruptsRunning = false, ...options } = {}) {
  const unchecked = [];
  const onWarning = (warning) => warning.unchecked && unchecked.push(warning.code.replace("kubernetes-", ""));
  const inputs = [dump, manifests].map((items) => new Input(listOf(items), { cel, onWarning, ...options }));
  Input.acquaint(inputs);
  const workloads = inputs[1].workloads({ disruptsRunning });
  const document = inputs[0].fleet({ disruptsRunning, declared: new Set(workloads.map(({ id }) => id)) });
  const fleet = createFleet(document);
  const plan = fleet.plan(workloads);
  const where = plan.placements.map(({ node, gpus }) => `${node}:${gpus.join("+")}`).sort();
  return { document, workloads, fleet, plan, where, unchecked };
}

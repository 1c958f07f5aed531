import { isDictionary, mapValues, own } from "../../model/dictionary.js";
import { FleetfitError } from "../../model/errors.js";
import { MEBIBYTE, scaleOf, toQuantity, toUnits } from "../../model/quantity.js";
import type { Workload } from "../../model/types.js";
import { compact } from "../compact.js";
import type { Contents, Warn } from "../format.js";
import { Losses, lostFields } from "../losses.js";
import { Source } from "../source.js";
import { writeYaml } from "../text/yaml.js";
import { DIRECTIONS, MEMORY_BANDWIDTH, MEMORY_TYPES, ResourceSums } from "./amounts.js";
import { API_VERSION, KIND } from "./manifest.js";
import { ManifestValue } from "./manifest-value.js";
import { ANNOTATION_PREFIX, KEPT_PARTS, readWorkloads } from "./read.js";
import { readNetwork } from "./requirements.js";

type Tree = Record<string, unknown>;

/** Writes one manifest of the current dialect for each task. */
export function write({ workloads = [] }: Contents, warn: Warn): string {
  const losses = new Losses();
  for (const { id, tasks = [] } of workloads) if (tasks.length > 1) losses.add(id, [["tasks"]]);
  const functions = workloads.flatMap(splitTasks);
  const text = writeYaml(functions.map(toManifest));
  losses.compare(functions, readWorkloads(new Source(text, undefined, { onError: () => {} })));
  losses.report("a CRM manifest", warn);
  return text;
}

function splitTasks({ tasks, ...workload }: Workload): Workload[] {
  if (!tasks) return [workload];
  return tasks.map(({ name, ...needs }) => ({
    ...workload,
    ...needs,
    id: tasks.length > 1 ? `${workload.id}-${name}` : workload.id,
  }));
}

function unitsOf({ resources = {}, optionalResources = {} }: Workload, resource: string): number | undefined {
  const quantity = own(resources, resource) ?? own(optionalResources, resource);
  return quantity === undefined ? undefined : toUnits(quantity, scaleOf(resource), "up");
}

function toManifest(workload: Workload): Tree {
  const { namespace, role = workload.id, ...label } = mapValues(workload.labels ?? {}, String);
  const notes = Object.entries(workload.annotations ?? {});
  const annotations = Object.fromEntries(notes.filter(([key]) => !key.startsWith(ANNOTATION_PREFIX)));
  const kept = (path: string): unknown => keptPart(workload, path);
  const { network, transports } = networkOf(workload);
  const thousandths = unitsOf(workload, "cpu");
  const features = workload.capabilities?.filter((name) => !transports.includes(name));
  const requirements = compact({
    cpu: compact({ cpu: thousandths === undefined ? undefined : `${thousandths}m`, features }),
    memory: memoriesOf(workload),
    network,
    timing: kept("spec.requirements.timing"),
    host_capabilities: kept("spec.requirements.host_capabilities"),
  });
  const described = KEPT_PARTS.filter((path) => /^spec\.\w+$/.test(path)).map((path) => [
    path.slice("spec.".length),
    kept(path),
  ]);
  return {
    apiVersion: API_VERSION,
    kind: KIND,
    metadata: compact({
      name: workload.id,
      namespace,
      label: compact({ args: kept("metadata.label.args"), ...label }),
      annotations,
    }),
    spec: { role, requirements, ...Object.fromEntries(described) },
  };
}

/** Returns undefined if the annotation is absent or is no longer JSON. */
function keptPart({ annotations = {} }: Workload, path: string): unknown {
  const json = annotations[ANNOTATION_PREFIX + path];
  if (json === undefined) return undefined;
  try {
    return new Source(json).documents[0];
  } catch (error) {
    if (error instanceof FleetfitError) return undefined;
    throw error;
  }
}

function memoriesOf(workload: Workload): Tree[] {
  const memories: Tree[] = Object.entries(MEMORY_TYPES).flatMap(([type, resource]) => {
    const bytes = unitsOf(workload, resource);
    return bytes === undefined ? [] : { type, size: `${Math.ceil(bytes / MEBIBYTE)}Mi` };
  });
  const rate = unitsOf(workload, MEMORY_BANDWIDTH);
  if (rate === undefined) return memories;
  const [first = { type: "ram" }, ...others] = memories;
  return [{ ...first, throughput: { total: String(toQuantity(rate, MEMORY_BANDWIDTH)) } }, ...others];
}

/** Reuses the flows that the workload was read with, if they still match it. Otherwise it makes one flow each way. */
function networkOf(workload: Workload): { network: Tree; transports: string[] } {
  const rates = DIRECTIONS.map(({ flows, resource }) => ({ flows, resource, rate: unitsOf(workload, resource) }));
  const network = keptPart(workload, "spec.requirements.network");
  if (isDictionary(network)) {
    const totals = new ResourceSums();
    const transports = readNetwork(
      new ManifestValue(new Source("", undefined, { onError: () => {} }), 0, [], network),
      totals,
    );
    const resources = Object.fromEntries(rates.map(({ resource, rate = 0 }) => [resource, rate]));
    const stated = { resources: totals.toResources(), capabilities: workload.capabilities };
    if (lostFields({ resources, capabilities: transports }, stated).length === 0) return { network, transports };
  }
  const flows = rates.flatMap(({ flows, rate }) =>
    rate === undefined ? [] : [[flows, { all: { bandwidth: `${rate}B/s` } }]],
  );
  return { network: Object.fromEntries(flows), transports: [] };
}

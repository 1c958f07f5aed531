// Reads `spec.requirements`, in the current dialect and in the older ones that have `compute`.
import { isDictionary, own } from "../../model/dictionary.js";
import { show } from "../../model/errors.js";
import { quantityProblem, scaleOf, toUnits } from "../../model/quantity.js";
import type { Workload } from "../../model/types.js";
import { DIRECTIONS, MEMORY_BANDWIDTH, MEMORY_TYPES, ResourceSums, throughputParts, toRate } from "./amounts.js";
import type { ManifestValue } from "./manifest-value.js";

const NOT_HONOURED = "this requirement cannot be honoured, and has no effect on placement";
const COMPUTE_SPELLINGS = {
  cpu: ["cpu", "cpu_limit", "cpuLimit"],
  memory: ["memory", "memory_required", "memoryRequired"],
  class: ["cpu_class", "cpuClass"],
};

export function readRequirements(requirements: ManifestValue): Omit<Workload, "id"> {
  requirements.expectKeys(["cpu", "memory", "network", "compute", "host_capabilities"], NOT_HONOURED);
  const compute = readCompute(requirements);
  const [resources, rates] = [new ResourceSums(), new ResourceSums()];
  const cpu = requirements.get("cpu");
  cpu.expectKeys(["cpu", "features"], NOT_HONOURED);
  const cores = compute.cpu ?? cpu.get("cpu");
  addQuantity(resources, "cpu", cores);
  if (compute.memory) addQuantity(resources, "memory", compute.memory);
  const memories = requirements.get("memory").items();
  for (const memory of memories) addMemory(resources, rates, memory);
  const features = cpu.get("features").items().flatMap(readName);
  const transports = readNetwork(requirements.get("network"), rates);

  if (!cores.isPresent) requirements.unchecked("no-request", "no CPU is stated, so none is asked for");
  if (!compute.memory && !memories.some((memory) => memory.get("size").isPresent)) {
    requirements.unchecked("no-request", "no memory is stated, so none is asked for");
  }
  const optionalResources = rates.toResources();
  return {
    resources: resources.toResources(),
    optionalResources,
    // A rate is that of one memory controller or one NIC, which serve at full speed only the cores beside them.
    numa: Object.keys(optionalResources).length > 0 ? "single" : undefined,
    capabilities: [...new Set([...features, ...transports])],
    prefer: (compute.class ? readName(compute.class) : []).map((name) => ({ where: { cpu_class: name }, weight: 1 })),
  };
}

function readCompute(requirements: ManifestValue): Partial<Record<keyof typeof COMPUTE_SPELLINGS, ManifestValue>> {
  const compute = requirements.get("compute");
  if (!compute.isPresent) return {};
  compute.warn("old-dialect", "compute belongs to an older dialect; the schema now has cpu and memory in its place");
  compute.expectKeys(Object.values(COMPUTE_SPELLINGS).flat(), NOT_HONOURED);
  for (const key of ["cpu", "memory"]) {
    const other = requirements.get(key);
    if (other.isPresent) other.error("contradiction", `"compute" and "${key}" belong to different dialects; keep one`);
  }
  const pick = (spellings: readonly string[]): ManifestValue | undefined => {
    const [first, second] = spellings.filter((key) => compute.get(key).isPresent);
    if (second) compute.get(second).error("contradiction", `"${first}" and "${second}" say the same; keep one`);
    return first ? compute.get(first) : undefined;
  };
  return {
    cpu: pick(COMPUTE_SPELLINGS.cpu),
    memory: pick(COMPUTE_SPELLINGS.memory),
    class: pick(COMPUTE_SPELLINGS.class),
  };
}

function readName(part: ManifestValue): string[] {
  const name = part.text();
  if (name === undefined) part.error("invalid-value", `${show(part.value)} is not a name`);
  return name ? [name] : [];
}

const SCHEMA_FORMS = {
  cpu: { form: /^\d+(?:\.\d+|m)?$/, right: "digits, a decimal or Nm" },
  size: { form: /^\d+[MGT]i$/, right: "whole Mi, Gi or Ti" },
};

function addQuantity(totals: ResourceSums, resource: string, part: ManifestValue): void {
  if (!part.isPresent) return;
  const text = part.text() ?? "";
  const problem = quantityProblem(part.text() ?? part.value, resource);
  if (problem) {
    part.error("invalid-value", problem);
    return;
  }
  const { form, right } = SCHEMA_FORMS[resource === "cpu" ? "cpu" : "size"];
  if (!form.test(text)) part.warn("outside-schema", `${show(text)} is read, but the schema allows only ${right}`);
  totals.add(resource, toUnits(text, scaleOf(resource), "up"), part);
}

/** Returns NaN if the rate is absent. A bad rate is reported, and gives NaN too. */
function readRate(part: ManifestValue): number {
  const text = part.text() ?? "";
  const rate = toRate(text, "up");
  if (Number.isFinite(rate)) {
    if (text.endsWith("MBi")) part.warn("undefined-unit", `the draft does not define MBi; ${show(text)} is read as Mi`);
    return rate;
  }
  const problem = `${show(part.text() ?? part.value)} is not a rate; use 0 or more, as in 2Gi, 130MB/s or 10Gbps`;
  if (part.isPresent) part.error("invalid-value", problem);
  return Number.NaN;
}

function addRate(totals: ResourceSums, resource: string, part: ManifestValue): void {
  const rate = readRate(part);
  if (rate >= 0) totals.add(resource, rate, part);
}

function addMemory(sizes: ResourceSums, rates: ResourceSums, memory: ManifestValue): void {
  memory.expectKeys(["type", "size", "throughput"], NOT_HONOURED);
  const type = memory.get("type");
  const resource = type.isPresent ? own(MEMORY_TYPES, type.text() ?? "") : MEMORY_TYPES.ram;
  if (!resource) type.error("invalid-value", `${show(type.value)} is not a type of memory; use ram, hbm or pmem`);
  addQuantity(sizes, resource ?? MEMORY_TYPES.ram, memory.get("size"));
  const throughput = memory.get("throughput");
  throughput.expectKeys(["read", "write", "total"], NOT_HONOURED);
  // Beside a total, `read` and `write` do not count, but they must still be valid rates.
  if (throughput.get("total").isPresent) for (const key of ["read", "write"]) readRate(throughput.get(key));
  for (const part of throughputParts(throughput)) addRate(rates, MEMORY_BANDWIDTH, part);
}

/** Adds the flows' bandwidth to `rates`, and returns the capabilities that their transports need. */
export function readNetwork(network: ManifestValue, rates: ResourceSums): string[] {
  network.expectKeys(["inputs", "outputs"], NOT_HONOURED);
  return DIRECTIONS.flatMap(({ flows, resource }) =>
    flowsOf(network.get(flows)).flatMap((flow) => {
      flow.expectKeys(["transport", "bandwidth", "name"], NOT_HONOURED);
      addRate(rates, resource, flow.get("bandwidth"));
      const transport = flow.get("transport");
      if (transport.text() === undefined) transport.expectKeys(["selected"], NOT_HONOURED);
      const selected = transport.text() === undefined ? transport.get("selected") : transport;
      const names = selected.isPresent ? readName(selected) : [];
      return names.map((name) => name.toLowerCase()).filter((name) => name !== "tcp");
    }),
  );
}

/** Flows come as a map by name, or as a list whose items are flows or hold one under its name. */
function flowsOf(flows: ManifestValue): ManifestValue[] {
  return flows.items().flatMap((item) => {
    const isFlow = !isDictionary(item.value) || item.get("bandwidth").isPresent || item.get("transport").isPresent;
    if (isFlow) return [item];
    return item.entries().flatMap(([key, flow]) => (key === "name" && flow.text() !== undefined ? [] : flow));
  });
}

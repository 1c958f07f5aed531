// Reads the machine on which a manifest's figures were measured, as a node.
import { isDictionary, own } from "../../model/dictionary.js";
import { show } from "../../model/errors.js";
import { scaleOf, toUnits } from "../../model/quantity.js";
import type { FleetDocument, GpuGroup, NodeSpec } from "../../model/types.js";
import { compact } from "../compact.js";
import type { Source } from "../source.js";
import { DIRECTIONS, MEMORY_BANDWIDTH, MEMORY_TYPES, ResourceSums, throughputParts, toRate } from "./amounts.js";
import { hostIdOf, hostOf, readManifests } from "./manifest.js";
import type { ManifestValue } from "./manifest-value.js";

export function readFleet(source: Source): FleetDocument {
  const hosts = readManifests(source).map(({ name, root }) => ({ name, host: hostOf(root) }));
  const described = hosts.filter(({ host }) => host.isPresent);
  return {
    nodes: (described.length > 0 ? described : hosts).map(({ name, host }) => toNode(hostIdOf(name), host)),
  };
}

function toNode(id: string, host: ManifestValue): NodeSpec {
  const totals = new ResourceSums();
  const cores = host.get("cpu").get("number_of_cores");
  if (!cores.isPresent)
    cores.error("missing-key", "it is missing; a manifest is a fleet only if it describes its host");
  else if (Number.isFinite(toUnits(cores.text() ?? "", 1000, "down"))) add(totals, "cpu", cores);
  else cores.error("invalid-value", `${show(cores.value)} is not a number of cores`);

  for (const memory of host.get("memory").items()) {
    const resource = own(MEMORY_TYPES, memory.get("type").text() ?? "ram");
    if (!resource) continue;
    add(totals, resource, memory.get("size"));
    for (const rate of throughputParts(memory.get("throughput"))) add(totals, MEMORY_BANDWIDTH, rate, "rate");
  }
  const nics = host.get("network").items();
  for (const bandwidth of nics.map((nic) => nic.get("bandwidth"))) {
    const isSplit = DIRECTIONS.some(({ port }) => bandwidth.get(port).isPresent);
    for (const { port, resource } of DIRECTIONS)
      add(totals, resource, isSplit ? bandwidth.get(port) : bandwidth, "rate");
  }
  // A workload asks for its transport in lower case.
  const nicFeatures = nics.flatMap(featuresOf).flatMap((name) => [name, name.toLowerCase()]);
  return compact({
    id,
    resources: totals.toResources(),
    gpus: host.get("gpu").items().map(toCard),
    capabilities: [...new Set([...featuresOf(host.get("cpu")), ...nicFeatures])],
  });
}

function featuresOf(device: ManifestValue): string[] {
  return device
    .get("features")
    .items()
    .flatMap((feature) => feature.text() || []);
}

function toCard(gpu: ManifestValue): GpuGroup {
  const totals = new ResourceSums();
  add(totals, "memory", gpu.get("memory"));
  return compact({ model: gpu.get("generation").text(), resources: totals.toResources() });
}

function add(
  totals: ResourceSums,
  resource: string,
  part: ManifestValue,
  form: "quantity" | "rate" = "quantity",
): void {
  if (!part.isPresent) return;
  const text = part.text() ?? "";
  const units = form === "rate" ? toRate(text, "down") : toUnits(text, scaleOf(resource), "down");
  if (Number.isFinite(units)) totals.add(resource, units, part);
  else {
    const what = isDictionary(part.value) ? "a range" : show(part.value);
    part.unchecked("not-honoured", `${what} is not one ${form}, so it is left out of ${resource}`);
  }
}

// Reads the machine on which a manifest's figures were measured, as a node.
import { isDictionary, own } from "../../model/dictionary.js";
import { show } from "../../model/errors.js";
import { scaleOf, toQuantity, toUnits } from "../../model/quantity.js";
import type { FleetDocument, GpuGroup, NodeSpec } from "../../model/types.js";
import { compact } from "../compact.js";
import type { Source } from "../source.js";
import { DIRECTIONS, MEMORY_BANDWIDTH, MEMORY_TYPES, throughputParts, toRate } from "./amounts.js";
import { HostResources } from "./host-domains.js";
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
  const totals = new HostResources(host);
  const cores = host.get("cpu").get("number_of_cores");
  const thousandths = toUnits(cores.text() ?? "", 1000, "down");
  if (!cores.isPresent)
    cores.error("missing-key", "it is missing; a manifest is a fleet only if it describes its host");
  else if (Number.isFinite(thousandths)) totals.addEvenly("cpu", thousandths, cores);
  else cores.error("invalid-value", `${show(cores.value)} is not a number of cores`);

  for (const memory of host.get("memory").items()) addMemory(totals, memory);
  const nics = host.get("network").items();
  addNics(totals, host.get("network"));
  // A workload asks for its transport in lower case.
  const nicFeatures = nics.flatMap(featuresOf).flatMap((name) => [name, name.toLowerCase()]);
  return compact({
    id,
    ...totals.toFields(),
    gpus: host
      .get("gpu")
      .items()
      .map((gpu) => toCard(gpu, totals)),
    capabilities: [...new Set([...featuresOf(host.get("cpu")), ...nicFeatures])],
  });
}

function addMemory(totals: HostResources, memory: ManifestValue): void {
  const resource = own(MEMORY_TYPES, memory.get("type").text() ?? "ram");
  if (!resource) return;
  const domain = totals.domainOf(memory);
  if (domain === undefined)
    memory.unchecked("not-honoured", "it names no NUMA node, so its figures count for the whole host");
  const add = (name: string, part: ManifestValue, form?: "rate"): void => {
    const units = unitsIn(part, name, form);
    if (units !== undefined) totals.add(name, units, part, domain);
  };
  add(resource, memory.get("size"));
  for (const rate of throughputParts(memory.get("throughput"))) add(MEMORY_BANDWIDTH, rate, "rate");
}

/** A NIC is honoured on its own where it is the only one of its domain. The schema has no `node` for NICs, but allows one. */
function addNics(totals: HostResources, network: ManifestValue): void {
  const nics = network.items().filter((nic) => nic.get("bandwidth").isPresent);
  let domains = nics.map((nic) => totals.domainOf(nic));
  if (nics.length > 1 && nics.length === totals.domainCount && domains.every((domain) => domain === undefined)) {
    network.unchecked(
      "not-honoured",
      "the NICs name no NUMA node, so each domain gets one, in order; give each its node",
    );
    domains = [...nics.keys()];
  } else if (nics.length > 1 && (domains.includes(undefined) || new Set(domains).size < nics.length)) {
    network.unchecked(
      "not-honoured",
      "NICs that have no NUMA node of their own are summed, so a flow may exceed any one of them",
    );
  }
  for (const [index, nic] of nics.entries()) {
    const bandwidth = nic.get("bandwidth");
    const isSplit = DIRECTIONS.some(({ port }) => bandwidth.get(port).isPresent);
    for (const { port, resource } of DIRECTIONS) {
      const part = isSplit ? bandwidth.get(port) : bandwidth;
      const units = unitsIn(part, resource, "rate");
      if (units !== undefined) totals.add(resource, units, part, domains[index]);
    }
  }
}

function featuresOf(device: ManifestValue): string[] {
  return device
    .get("features")
    .items()
    .flatMap((feature) => feature.text() || []);
}

function toCard(gpu: ManifestValue, host: HostResources): GpuGroup {
  const bytes = unitsIn(gpu.get("memory"), "memory");
  return compact({
    model: gpu.get("generation").text(),
    resources: bytes === undefined ? undefined : { memory: toQuantity(bytes, "memory") },
    numa: host.domainCount > 1 ? host.domainOf(gpu) : undefined,
  });
}

/** Returns nothing if the part is absent, or is not one figure. */
function unitsIn(part: ManifestValue, resource: string, form: "quantity" | "rate" = "quantity"): number | undefined {
  if (!part.isPresent) return undefined;
  const text = part.text() ?? "";
  const units = form === "rate" ? toRate(text, "down") : toUnits(text, scaleOf(resource), "down");
  if (Number.isFinite(units)) return units;
  const what = isDictionary(part.value) ? "a range" : show(part.value);
  part.unchecked("not-honoured", `${what} is not one ${form}, so it is left out of ${resource}`);
  return undefined;
}

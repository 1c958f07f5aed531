// The cards that ResourceSlices list. Other devices, such as NICs, are not read.
import { compareText, mapValues, put } from "../../../model/dictionary.js";
import { groupBy } from "../../../model/group-by.js";
import { LIMITS } from "../../../model/limits.js";
import type { GpuGroup } from "../../../model/types.js";
import type { SelectableDevice } from "../../device-selectors.js";
import type { Cluster } from "../cluster.js";
import { OFFERED_AS } from "../labels.js";
import { SLICES, type Slice, sliceSchema } from "./schemas.js";

export interface Device extends SelectableDevice {
  /** This is `DRIVER/POOL/NAME`, as an allocation names it. */
  key: string;
  /** This is its UUID, or else its key. */
  id: string;
  /** It is undefined for a device that several nodes can reach. */
  node: string | undefined;
  /** A GPU driver lists it, and one node has it. */
  isCard: boolean;
  /** These are its card's labels: the driver, the attributes and the capacities. */
  labels: Record<string, string>;
  isTainted: boolean;
  /** It draws on counters with other devices, or serves several claims at once. */
  overlaps: boolean;
}

export const keyOf = (driver: string, pool: string, device: string): string => `${driver}/${pool}/${device}`;

/** Drivers are named as `gpu.nvidia.com`, `gpu.amd.com` and `gpu.intel.com` are. */
export const isGpuDriver = (driver: string): boolean => /(^|[.-])gpu\./.test(driver);

/** It is made on first use, since the first collator of a process takes milliseconds. */
let collator: Intl.Collator | undefined;

function byName(a: string, b: string): number {
  collator ??= new Intl.Collator("en", { numeric: true });
  return collator.compare(a, b);
}

/** A name without a domain is in the driver's. */
function qualified<T>(entries: Readonly<Record<string, T>> | undefined, driver: string): Record<string, T> {
  const result: Record<string, T> = {};
  for (const [name, value] of Object.entries(entries ?? {}).sort(([a], [b]) => compareText(a, b)))
    put(result, name.includes("/") ? name : `${driver}/${name}`, value);
  return result;
}

function devicesOf({ driver, pool, nodeName, devices = [] }: Slice): Device[] {
  return devices.map(({ name, basic, ...fields }) => {
    const device = basic ?? fields;
    const attributes = qualified(device.attributes, driver);
    const capacity = mapValues(qualified(device.capacity, driver), ({ value }) => value);
    const labels: Record<string, string> = {
      [OFFERED_AS]: driver,
      ...mapValues(capacity, String),
      ...mapValues(attributes, ({ string, int, bool, version }) => String(string ?? int ?? bool ?? version ?? "")),
    };
    const key = keyOf(driver, pool.name, name);
    const node = nodeName ?? device.nodeName;
    // NVIDIA's driver lists a card once more for passing it through to a virtual machine.
    const isGpu = isGpuDriver(driver) && labels[`${driver}/type`] !== "vfio";
    return {
      driver,
      attributes,
      capacity,
      key,
      id: labels[`${driver}/uuid`] || key,
      node,
      isCard: isGpu && node !== undefined && Object.keys(labels).length <= LIMITS.cardLabels,
      labels,
      isTainted: device.taints?.some(({ effect }) => effect === "NoSchedule" || effect === "NoExecute") ?? false,
      overlaps: Boolean(device.consumesCounters?.length || device.allowMultipleAllocations),
    };
  });
}

/** Returns the devices of each pool's newest generation, in the order of their names. */
export function readDevices(cluster: Cluster): Device[] {
  const slices = cluster.read(SLICES, sliceSchema).map(({ spec }) => spec);
  const newest = [...groupBy(slices, ({ driver, pool }) => `${driver}/${pool.name}`).values()].flatMap((ofPool) => {
    const generation = Math.max(...ofPool.map(({ pool }) => pool.generation ?? 0));
    return ofPool.filter(({ pool }) => (pool.generation ?? 0) === generation);
  });
  const devices = newest.flatMap(devicesOf).sort((a, b) => byName(a.key, b.key));
  for (const alike of groupBy(devices, ({ node, id }) => `${node} ${id}`).values()) {
    if (alike.length > 1) for (const device of alike) device.id = device.key;
  }
  return devices;
}

/** A MIG instance is a card of its own, as it is under the device plugin's `single` strategy. */
export function toCard({ driver, id, labels, capacity }: Device, isClosed: boolean): GpuGroup {
  const product = labels[`${driver}/productName`] ?? labels[`${driver}/model`];
  const model = labels[`${driver}/type`] === "mig" ? [product, "MIG", labels[`${driver}/profile`]].join(" ") : product;
  const memory = capacity[`${driver}/memory`];
  return {
    id,
    ...(model && { model: model.trim() }),
    ...(memory !== undefined && { resources: { memory } }),
    labels,
    ...(isClosed && { state: "cordoned" as const }),
  };
}

// Which of a pod's resources the kubelet aligns: devices always, and cores and memory only for a Guaranteed pod.
import { scaleOf, toUnits } from "../../../../model/quantity.js";
import { GPU } from "../../labels.js";
import type { Container, PodSpec } from "../../pod-schema.js";
import { isSidecar, readNeeds } from "../../requests.js";
import type { Units } from "./topologies.js";

export interface Alignment {
  /** These amounts of the pod's must come from one zone. They have their Kubernetes names. */
  readonly amounts: Units;
  /** The pod asks for these resources too, which zones list, but may have them from anywhere. */
  readonly except: string[];
  /** This is true if the kubelet aligns less than the amounts: it leaves out overhead, and fractions of a core. */
  readonly isOverstated: boolean;
  /** This is true if the amounts belong to more than one container. */
  readonly hasSeveralContainers: boolean;
}

const isMemory = (resource: string): boolean => resource === "memory" || resource.startsWith("hugepages-");

/** Returns what the pod asks for of the listed resources, without those of which it asks for nothing. */
function requestOf(spec: PodSpec, listed: ReadonlySet<string>): Units {
  const { resources, gpu } = readNeeds(spec);
  const stated = Object.entries({ ...resources, ...(gpu && { [GPU]: gpu.count ?? 1 }) });
  return new Map(
    stated
      .filter(([resource]) => listed.has(resource))
      .map(([resource, quantity]) => [resource, toUnits(quantity, scaleOf(resource), "up")]),
  );
}

function hasEqualLimits({ resources: { requests = {}, limits = {} } = {} }: Container): boolean {
  return ["cpu", "memory"].every((resource) => {
    const [limit, request] = [limits[resource] ?? 0, requests[resource] ?? limits[resource] ?? 0].map((quantity) =>
      toUnits(quantity, scaleOf(resource), "up"),
    );
    return limit > 0 && request === limit;
  });
}

/** `listed` holds the resources that some zone lists. Returns nothing if the pod has none of those to align. */
export function alignmentOf(spec: PodSpec, listed: ReadonlySet<string>): Alignment | undefined {
  const { containers = [], initContainers = [], resources: podLevel, overhead = {} } = spec;
  const all = [...initContainers, ...containers];
  // The CPU and memory managers pass over a pod that states its resources as a whole.
  const isGuaranteed = !podLevel?.requests && !podLevel?.limits && all.every(hasEqualLimits);
  const requests = all.map((container) => ({ container, units: requestOf({ containers: [container] }, listed) }));
  const hasWholeCores = (units: Units): boolean => (units.get("cpu") ?? 0) % scaleOf("cpu") === 0;
  const isAlignedIn = (units: Units, resource: string): boolean =>
    resource === "cpu" ? isGuaranteed && hasWholeCores(units) : isGuaranteed || !isMemory(resource);
  const isAligned = (resource: string): boolean =>
    requests.some(({ units }) => units.has(resource) && isAlignedIn(units, resource));

  const request = requestOf(spec, listed);
  const amounts = new Map([...request].filter(([resource]) => isAligned(resource)));
  if (amounts.size === 0) return undefined;
  const lasting = requests.filter(({ container }) => containers.includes(container) || isSidecar(container));
  const sharesCores = amounts.has("cpu") && lasting.some(({ units }) => !hasWholeCores(units));
  const aligning = requests.filter(({ units }) => [...units.keys()].some((resource) => isAlignedIn(units, resource)));
  return {
    amounts,
    except: [...request.keys()].filter((resource) => !amounts.has(resource)),
    isOverstated: sharesCores || Object.keys(overhead).some((resource) => amounts.has(resource)),
    hasSeveralContainers: aligning.length > 1,
  };
}

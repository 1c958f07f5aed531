// How much of an instance type a Kubernetes node leaves for pods, by the published rules of EKS, GKE and AKS.
import { own } from "../../model/dictionary.js";
import type { Kubelet, Provider } from "../../model/pool-types.js";
import { MEBIBYTE, scaleOf, toUnits } from "../../model/quantity.js";
import type { TypeFacts } from "./listing.js";

const GIBIBYTE = 1024 * MEBIBYTE;
export const STORAGE = "ephemeral-storage";
const DEFAULT_MAX_PODS = 110;

/** A machine's sizes are in thousandths of a core, and in bytes. */
export interface Machine extends TypeFacts {
  instanceType: string;
  cpu: number;
  memory: number;
}

type Amounts = Record<"cpu" | "memory" | typeof STORAGE, number>;

interface Defaults {
  pods(machine: Machine): number;
  disk: number;
  /** Returns the memory that the kubelet sees. */
  visibleMemory?(machine: Machine): number;
  reserved(machine: Machine, pods: number, disk: number): Amounts;
}

/** Takes a share of each band of an amount, as a progressive tax does. */
function banded(amount: number, bands: readonly (readonly [upTo: number, share: number])[]): number {
  const parts = bands.map(([upTo, share], index) => {
    const from = index === 0 ? 0 : bands[index - 1][0];
    return Math.max(0, Math.min(amount, upTo) - from) * share;
  });
  return Math.floor(parts.reduce((sum, part) => sum + part, 0));
}

const CPU_BANDS = [
  [1000, 0.06],
  [2000, 0.01],
  [4000, 0.005],
  [Number.POSITIVE_INFINITY, 0.0025],
] as const;
const AKS_CPU_BANDS = [
  [1000, 0.06],
  [2000, 0.04],
  [4000, 0.02],
  [Number.POSITIVE_INFINITY, 0.01],
] as const;
const GKE_MEMORY_BANDS = [
  [4 * GIBIBYTE, 0.25],
  [8 * GIBIBYTE, 0.2],
  [16 * GIBIBYTE, 0.1],
  [128 * GIBIBYTE, 0.06],
  [Number.POSITIVE_INFINITY, 0.02],
] as const;

/** The network interfaces of an EC2 type limit its pods. Most types of one size have the same ones. */
function usualEc2Pods({ instanceType, cpu, memory }: Machine): number {
  if (/^t\d/.test(instanceType) && cpu <= 2000) {
    return memory <= GIBIBYTE ? 4 : memory <= 2 * GIBIBYTE ? 11 : memory <= 4 * GIBIBYTE ? 17 : 35;
  }
  return cpu <= 1000 ? 8 : cpu <= 2000 ? 29 : cpu <= 8000 ? 58 : cpu < 64_000 ? 234 : 737;
}

const DEFAULTS: Record<Provider, Defaults> = {
  eks: {
    pods: (machine) => machine.maxPods ?? usualEc2Pods(machine),
    disk: 20 * GIBIBYTE,
    // This is Karpenter's guess at what the hypervisor and the kernel hide.
    visibleMemory({ memory, arch }) {
      const mebibytes = memory / MEBIBYTE - (arch === "arm64" ? 64 : 0);
      return Math.floor(mebibytes - Math.ceil(mebibytes * 0.075)) * MEBIBYTE;
    },
    // The memory follows the type's own limit on pods, whatever `maxPods` says.
    reserved: (machine) => ({
      cpu: banded(machine.cpu, CPU_BANDS),
      memory: (255 + 11 * DEFAULTS.eks.pods(machine)) * MEBIBYTE,
      [STORAGE]: GIBIBYTE,
    }),
  },
  gke: {
    pods: ({ maxPods = DEFAULT_MAX_PODS }) => maxPods,
    disk: 100 * GIBIBYTE,
    reserved: ({ instanceType, cpu, memory }, _, disk) => ({
      cpu: /^e2-(?:micro|small|medium)$/.test(instanceType) ? 1060 : banded(cpu, CPU_BANDS),
      memory: memory < GIBIBYTE ? 255 * MEBIBYTE : banded(memory, GKE_MEMORY_BANDS),
      [STORAGE]: Math.ceil(Math.min(disk / 2, 0.35 * disk + 6 * GIBIBYTE, 100 * GIBIBYTE)),
    }),
  },
  aks: {
    pods: ({ maxPods = DEFAULT_MAX_PODS }) => maxPods,
    disk: 128 * GIBIBYTE,
    reserved: ({ cpu, memory }, pods) => ({
      cpu: banded(cpu, AKS_CPU_BANDS),
      memory: Math.min((20 * pods + 50) * MEBIBYTE, Math.ceil(memory / 4)),
      [STORAGE]: 0,
    }),
  },
};

/** A kubelet that no provider has set up keeps back only its eviction thresholds. */
const PLAIN: Defaults = {
  pods: ({ maxPods = DEFAULT_MAX_PODS }) => maxPods,
  disk: 20 * GIBIBYTE,
  reserved: () => ({ cpu: 0, memory: 0, [STORAGE]: 0 }),
};

const EVICTION_THRESHOLDS = { memory: "100Mi", [STORAGE]: "10%" };

/** Tells whether the settings change the cpu, memory or pods that a provider would give. */
export function isTuned({ provider: _, disk: __, ...settings }: Kubelet): boolean {
  return Object.keys(settings).length > 0;
}

/** Returns a node's capacity and its allocatable, in exact units. */
export function sizesUnder(
  kubelet: Kubelet,
  machine: Machine,
): Record<"capacity" | "allocatable", Amounts & { pods: number }> {
  const defaults = kubelet.provider ? DEFAULTS[kubelet.provider] : PLAIN;
  const byCores = kubelet.podsPerCore ? kubelet.podsPerCore * Math.ceil(machine.cpu / 1000) : Number.POSITIVE_INFINITY;
  const pods = Math.min(kubelet.maxPods ?? defaults.pods(machine), byCores);
  const disk = kubelet.disk === undefined ? defaults.disk : toUnits(kubelet.disk, 1, "down");
  const memory = defaults.visibleMemory?.(machine) ?? machine.memory;
  const capacity = { cpu: machine.cpu, memory, [STORAGE]: disk, pods: pods * scaleOf("pods") };
  const reserved = defaults.reserved(machine, pods, disk);
  const thresholds = { ...EVICTION_THRESHOLDS, ...kubelet.evictionHard };

  function left(resource: keyof Amounts): number {
    const unitsIn = (amounts: Kubelet["evictionHard"]): number | undefined => {
      const given = amounts && own(amounts, resource);
      if (String(given).endsWith("%")) return Math.ceil((capacity[resource] * Number.parseFloat(String(given))) / 100);
      return given === undefined ? undefined : toUnits(given, scaleOf(resource), "up");
    };
    const forKubelet = unitsIn(kubelet.kubeReserved) ?? reserved[resource];
    return Math.max(
      0,
      capacity[resource] - forKubelet - (unitsIn(kubelet.systemReserved) ?? 0) - (unitsIn(thresholds) ?? 0),
    );
  }

  const stated = isTuned(kubelet) ? undefined : machine;
  const allocatable = {
    cpu: stated?.allocatableCpu ?? left("cpu"),
    memory: stated?.allocatableMemory ?? left("memory"),
    [STORAGE]: left(STORAGE),
    pods: capacity.pods,
  };
  return { capacity, allocatable };
}

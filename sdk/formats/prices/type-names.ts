// What the name of an instance type says of it, and the labels that a provisioner derives from that.
import { own } from "../../model/dictionary.js";
import type { Provider } from "../../model/pool-types.js";
import { MEBIBYTE } from "../../model/quantity.js";
import type { TypeFacts } from "./listing.js";

type Traits = Record<string, string>;

/** These match `m6gd.large` and `u-6tb1.112xlarge`; `n2-standard-4`; and `Standard_D4ps_v5`. */
const EC2_NAME = /^(([a-z]+)(?:-\d+tb)?(\d+)([a-z\d-]*))\.([a-z\d-]+)$/;
const GCE_NAME = /^(([a-z])(\d)([a-z]?))-((?:standard|high\w+|ultra\w+|mega\w+|micro|small|medium|custom)\b.*)$/;
const AZURE_NAME = /^Standard_([A-Z])[A-Z]*[\d-]+([a-z]*)(?:_.*?)??(?:_v(\d+))?$/;

/** EC2 has stopped adding families on Xen, so every other one is on Nitro. */
const XEN_FAMILIES = /^(?:c[134]|cc2|cr1|d2|f1|g[23]s?|h1|hs1|i[23]|m[1-4]|p[23]|r[34]|t[12]|x1e?)$/;
/** These have AMD processors though their names do not say so. */
const AMD_FAMILIES = /^(?:g5|gr?6[ef]?|p5e?|inf2|f2)$/;

/** A device of one of these makers is an extended resource, and not a card. */
const OTHER_DEVICES: readonly (readonly [words: RegExp, maker: string, resource: string])[] = [
  [/inferentia|trainium|^aws\b/i, "aws", "aws.amazon.com/neuron"],
  [/radeon|^amd\b|\bmi\d{2,3}/i, "amd", "amd.com/gpu"],
  [/gaudi|habana/i, "habana", "habana.ai/gaudi"],
  [/\btpu/i, "google", "google.com/tpu"],
  [/qualcomm/i, "qualcomm", "qualcomm.com/qaic"],
  [/xilinx|fpga/i, "xilinx", "xilinx.com/fpga"],
];

export function providerOf(type: string): Provider | undefined {
  if (EC2_NAME.test(type)) return "eks";
  if (GCE_NAME.test(type)) return "gke";
  return AZURE_NAME.test(type) ? "aks" : undefined;
}

function traitsOfName(type: string): Traits {
  const ec2 = EC2_NAME.exec(type);
  const [, family, category, generation, features, size] = ec2 ?? GCE_NAME.exec(type) ?? [];
  if (ec2) {
    const isArm = family === "a1" || features.startsWith("g");
    const isAmd = features.startsWith("a") || AMD_FAMILIES.test(family);
    const hypervisor = size.startsWith("metal") ? "" : XEN_FAMILIES.test(family) ? "xen" : "nitro";
    const maker = isArm ? "aws" : isAmd ? "amd" : "intel";
    const arch = isArm ? "arm64" : "amd64";
    return { family, category, generation, size, arch, hypervisor, "cpu-manufacturer": maker };
  }
  if (family) return { family, category, generation, size, arch: /^[ax]$/.test(features) ? "arm64" : "amd64" };
  const [, series, letters, version = "1"] = AZURE_NAME.exec(type) ?? [];
  return series ? { family: series, generation: version, arch: letters.includes("p") ? "arm64" : "amd64" } : {};
}

export interface Devices {
  count: number;
  /** The name is spelled as in Karpenter's labels: `NVIDIA T4 Tensor Core` is `t4`. */
  name: string | undefined;
  maker: string;
  /** It is undefined for cards. */
  resource: string | undefined;
}

/** Some lists count every kind of accelerator among the GPUs. */
export function devicesOf(facts: TypeFacts): Devices | undefined {
  const count = facts.gpus || facts.accelerators;
  if (!count) return undefined;
  const model = facts.gpus ? facts.gpuModel : facts.acceleratorModel;
  const described = `${facts.gpuMaker ?? ""} ${model ?? ""}`.trim();
  const other = OTHER_DEVICES.find(([words]) => words.test(described));
  if (!other && !facts.gpus) return undefined;
  const words = model?.toLowerCase().replace(/\b(?:nvidia|amd|aws|tesla|tensor core)\b/g, "");
  return { count, name: words?.match(/[a-z\d.]+/g)?.join("-"), maker: other?.[1] ?? "nvidia", resource: other?.[2] };
}

/** Returns all that a selector can ask of a type. What the list states goes before what the name suggests. */
export function traitsOf(type: string, facts: TypeFacts): Traits {
  const traits = { ...traitsOfName(type), ...facts.traits };
  if (facts.arch) traits.arch = facts.arch;
  if (facts.cpu) traits.cpu = String(facts.cpu / 1000);
  if (facts.memory) traits.memory = String(Math.floor(facts.memory / MEBIBYTE));
  const devices = devicesOf(facts);
  if (!devices) return traits;
  const kind = devices.maker === "aws" ? "accelerator" : "gpu";
  traits[`${kind}-count`] = String(devices.count);
  traits[`${kind}-manufacturer`] = devices.maker;
  if (devices.name) traits[`${kind}-name`] = devices.name;
  if (kind === "gpu" && facts.gpuMemory) traits["gpu-memory"] = String(Math.floor(facts.gpuMemory / MEBIBYTE));
  return traits;
}

/** Any list tells these traits, so a type that lacks one of them really has none. */
export const DERIVED_TRAITS: readonly string[] = [
  ...["category", "family", "generation", "size", "cpu", "memory", "cpu-manufacturer", "hypervisor"],
  ...["gpu-name", "gpu-manufacturer", "gpu-count", "gpu-memory"],
  ...["accelerator-name", "accelerator-manufacturer", "accelerator-count"],
];

/** Karpenter on AWS, EKS Auto Mode and Karpenter on Azure each label a node with its type's traits. */
export const TRAIT_PREFIXES = {
  karpenter: "karpenter.k8s.aws/instance-",
  autoMode: "eks.amazonaws.com/instance-",
  azure: "karpenter.azure.com/sku-",
} as const;

/** Returns the trait that a provisioner's label stands for, or undefined for any other label. */
export function traitOfLabel(key: string): string | undefined {
  const prefix = Object.values(TRAIT_PREFIXES).find((each) => key.startsWith(each));
  const trait = prefix && key.slice(prefix.length);
  return trait && (own({ version: "generation", name: "instanceType" }, trait) ?? trait);
}

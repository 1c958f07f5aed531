// A NodePool's node class says how its nodes' kubelets are set up, and how large their disks are.
import * as v from "valibot";
import type { Kubelet } from "../../../model/pool-types.js";
import { quantityProblem } from "../../../model/quantity.js";
import { list, numberOrText } from "../../../model/schema-parts.js";
import { thresholdsSchema } from "../../../model/schemas.js";
import { compact } from "../../compact.js";
import type { ApiKind } from "../api-kind.js";
import type { Cluster } from "../cluster.js";
import { flag, integer, metadata, quantities, scalar, someFields } from "../schema-parts.js";

const optional = v.optional;

const classKind = (group: string, kind: string): ApiKind => ({
  group,
  kind,
  resource: `${kind.toLowerCase()}es`,
  isClusterScoped: true,
});
const EC2 = classKind("karpenter.k8s.aws", "EC2NodeClass");
export const AUTO_MODE = classKind("eks.amazonaws.com", "NodeClass");
const AZURE = classKind("karpenter.azure.com", "AKSNodeClass");
export const NODE_CLASSES = [EC2, AUTO_MODE, AZURE];

const AUTO_MODE_DISK = "80Gi";
const size = optional(numberOrText((value) => quantityProblem(value, "disk")));

export const kubeletSchema = someFields({
  maxPods: optional(integer(0)),
  podsPerCore: optional(integer(0)),
  kubeReserved: optional(quantities),
  systemReserved: optional(quantities),
  evictionHard: optional(thresholdsSchema),
});

const classSchema = someFields({
  metadata,
  spec: optional(
    someFields({
      kubelet: optional(kubeletSchema),
      amiFamily: optional(scalar),
      amiSelectorTerms: optional(list(someFields({ alias: optional(scalar) }))),
      blockDeviceMappings: optional(
        list(
          someFields({
            deviceName: optional(scalar),
            rootVolume: optional(flag),
            ebs: optional(someFields({ volumeSize: size })),
          }),
        ),
      ),
      ephemeralStorage: optional(someFields({ size })),
      maxPods: optional(integer(0)),
      osDiskSizeGB: optional(integer(0)),
    }),
  ),
});

export function readKubelet({ evictionHard = {}, ...settings }: v.InferOutput<typeof kubeletSchema>): Kubelet {
  const thresholds = {
    memory: evictionHard["memory.available"],
    "ephemeral-storage": evictionHard["nodefs.available"],
  };
  return compact({ ...settings, evictionHard: compact(thresholds) });
}

function readClass(type: ApiKind, { spec = {} }: v.InferOutput<typeof classSchema>): Kubelet {
  const kubelet = readKubelet(spec.kubelet ?? {});
  if (type === AUTO_MODE) return { ...kubelet, disk: spec.ephemeralStorage?.size ?? AUTO_MODE_DISK };
  if (type === AZURE) {
    return compact({
      ...kubelet,
      maxPods: spec.maxPods,
      disk: spec.osDiskSizeGB ? `${spec.osDiskSizeGB}Gi` : undefined,
    });
  }
  const isBottlerocket = /^bottlerocket/i.test(spec.amiFamily ?? spec.amiSelectorTerms?.at(0)?.alias ?? "");
  const volumes = spec.blockDeviceMappings ?? [];
  // Bottlerocket keeps its containers on a second volume, and reserves memory by the stated limit on pods.
  const volume =
    volumes.find(({ rootVolume }) => rootVolume) ??
    volumes.find(({ deviceName }) => deviceName === (isBottlerocket ? "/dev/xvdb" : "/dev/xvda"));
  const byPods = isBottlerocket && kubelet.maxPods !== undefined && { memory: `${255 + 11 * kubelet.maxPods}Mi` };
  return compact({ ...kubelet, kubeReserved: { ...byPods, ...kubelet.kubeReserved }, disk: volume?.ebs?.volumeSize });
}

/** Returns the settings of each node class, under `KIND/NAME`. */
export function readNodeClasses(cluster: Cluster): Map<string, Kubelet> {
  const entries = NODE_CLASSES.flatMap((type) =>
    cluster
      .read(type, classSchema)
      .map((body) => [`${type.kind}/${body.reference.name}`, readClass(type, body)] as const),
  );
  return new Map(entries);
}

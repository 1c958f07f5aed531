// Something other than kube-scheduler's filters may decide whether, when or where a pod runs.
import { type ApiKind, NODES } from "../api-kind.js";
import { dig, KUEUE_QUEUE } from "../controllers/controller.js";
import { unchecked } from "../warnings.js";
import type { Feature } from "./feature.js";

const CLUSTER_QUEUES: ApiKind = {
  group: "kueue.x-k8s.io",
  kind: "ClusterQueue",
  resource: "clusterqueues",
  isClusterScoped: true,
};

const OS_LABEL = "kubernetes.io/os";

const GATES = unchecked("scheduling-gates", "scheduling gates are not evaluated");
const OTHER_SCHEDULER = unchecked(
  "scheduler-name",
  "the rules of a scheduler other than the default (schedulerName) are not evaluated",
);
const KUEUE_QUOTAS = unchecked("kueue", "Kueue's quotas and resource flavors are not evaluated");
const OTHER_OS = unchecked(
  "os",
  `the scheduler ignores spec.os, and a node of another system refuses the pod; select ${OS_LABEL}`,
);

export const scheduling: Feature = {
  kinds: [CLUSTER_QUEUES],
  start(cluster) {
    const hasQueues = cluster.objects(CLUSTER_QUEUES).length > 0;
    const systems = [...new Set(cluster.objects(NODES).map(({ body }) => dig(body, "metadata", "labels", OS_LABEL)))];
    return {
      workload(_, { id, template: { spec }, manifest, mayBePlaced }) {
        if (!mayBePlaced) return;
        if ((spec.schedulerName ?? "default-scheduler") !== "default-scheduler")
          cluster.warnings.add(OTHER_SCHEDULER, id);
        if (!manifest) return;
        if (spec.schedulingGates?.length) cluster.warnings.add(GATES, id);
        if (hasQueues && dig(manifest.body, "metadata", "labels", KUEUE_QUEUE)) cluster.warnings.add(KUEUE_QUOTAS, id);
        const system = spec.os?.name;
        const mayStray = system !== undefined && spec.nodeSelector?.[OS_LABEL] !== system;
        if (mayStray && systems.some((other) => other !== undefined && other !== system))
          cluster.warnings.add(OTHER_OS, id);
      },
    };
  },
};

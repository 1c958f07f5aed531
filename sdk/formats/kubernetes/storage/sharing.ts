// A ReadWriteOnce volume attaches to one node. The planner keeps its users there, but kube-scheduler does not.
import { isDictionary } from "../../../model/dictionary.js";
import { groupBy } from "../../../model/group-by.js";
import { limitsOf } from "../../../model/rollout.js";
import type { Selector, Workload } from "../../../model/types.js";
import { NODES } from "../api-kind.js";
import type { Cluster } from "../cluster.js";
import type { Origin } from "../features/feature.js";
import { changesTemplate } from "../features/rollouts.js";
import { HOSTNAME } from "../labels.js";
import { hasFinished, type RawPod } from "../live-pods.js";
import { REQUIRED } from "../pod-schema.js";
import { ONE_NODE } from "./causes.js";
import { podVolumes, textAt } from "./storage.js";

function namesOneNode(selector: Selector | undefined): boolean {
  if (!isDictionary(selector)) return false;
  return [selector.node, selector[HOSTNAME]].some(
    (value) => typeof value === "string" || (Array.isArray(value) && value.length === 1),
  );
}

export class SharedDisks {
  readonly #cluster: Cluster;
  /** This has the first workload of this file that mounts each claim, and whether it may be sent to another node. */
  readonly #firstUsers = new Map<string, { id: string; mayStray: boolean }>();
  readonly #liveUsers = new Map<string, Map<string, { pod: RawPod }[]>>();

  constructor(cluster: Cluster) {
    this.#cluster = cluster;
  }

  /** Names the workload if a new pod of it may be sent to another node than the other users of its claim. */
  check(workload: Workload, origin: Origin): void {
    const { id } = origin;
    for (const { name, access, require } of workload.volumes ?? []) {
      if (name === undefined || access !== "one-node" || namesOneNode(require)) continue;
      const mayStray = this.#mayStray(workload, origin);
      const first = this.#firstUsers.get(name);
      if (!first) this.#firstUsers.set(name, { id, mayStray });
      const isOther = first !== undefined && first.id !== id;
      // Of two manifests the first may settle anywhere, but either of two running workloads may be moved away.
      if (isOther && first.mayStray && !origin.manifest) this.#cluster.warnings.add(ONE_NODE, first.id);
      if (mayStray && (isOther || this.#runsSeveral(workload, origin) || this.#hasLiveUser(name, origin)))
        this.#cluster.warnings.add(ONE_NODE, id);
    }
  }

  #mayStray({ require, replicas = 1 }: Workload, origin: Origin): boolean {
    const cluster = this.#cluster;
    const follows = origin.template.spec.affinity?.podAffinity?.[REQUIRED]?.some(
      (term) => term.topologyKey === HOSTNAME,
    );
    if (!origin.mayBePlaced || follows || namesOneNode(require) || cluster.objects(NODES).length === 1) return false;
    if (!origin.manifest || replicas === "all") return true;
    return cluster.livePods.of(origin).length < replicas || changesTemplate(origin, cluster);
  }

  /** A rollout that surges runs a new pod beside the old one. */
  #runsSeveral({ replicas = 1, rollout }: Workload, origin: Origin): boolean {
    if (replicas !== 1) return true;
    const surges = rollout !== undefined && limitsOf(rollout, 1).surge > 0 && limitsOf(rollout, 1).unavailable === 0;
    return surges && this.#cluster.livePods.of(origin).length > 0;
  }

  /** Says whether a pod of another workload mounts the claim of this manifest. */
  #hasLiveUser(claim: string, origin: Origin): boolean {
    const { namespace, manifest } = origin;
    if (!manifest) return false;
    const { livePods } = this.#cluster;
    let byClaim = this.#liveUsers.get(namespace);
    if (!byClaim) {
      const pods = livePods
        .inNamespace(namespace)
        .filter((pod) => !hasFinished(pod) && textAt(pod, "spec", "nodeName"));
      const mounts = pods.flatMap((pod) => podVolumes(pod).map((volume) => ({ pod, volume })));
      byClaim = groupBy(mounts, ({ volume }) => `${namespace}/${textAt(volume, "persistentVolumeClaim", "claimName")}`);
      this.#liveUsers.set(namespace, byClaim);
    }
    const own = new Set([manifest.body, ...livePods.of(origin)]);
    return byClaim.get(claim)?.some(({ pod }) => !own.has(pod)) ?? false;
  }
}

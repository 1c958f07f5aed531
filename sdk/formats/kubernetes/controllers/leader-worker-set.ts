// A LeaderWorkerSet runs `replicas` groups, each of one leader and `size - 1` workers.
import * as v from "valibot";
import { LIMITS } from "../../../model/limits.js";
import { list } from "../../../model/schema-parts.js";
import { parse } from "../../../model/validate.js";
import { idOf } from "../references.js";
import { anything, integer, someFields } from "../schema-parts.js";
import { unchecked } from "../warnings.js";
import { type Controller, count, podTemplate } from "./controller.js";

const PREFIX = "leaderworkerset.sigs.k8s.io/";
const NAME_LABEL = `${PREFIX}name`;
const INDEX_LABEL = `${PREFIX}worker-index`;

const EXCLUSIVE_TOPOLOGY = unchecked("exclusive-topology", "a LeaderWorkerSet's exclusive topology is not evaluated");

const schema = someFields({
  spec: someFields({
    replicas: count,
    leaderWorkerTemplate: someFields({
      size: v.optional(integer(1, LIMITS.replicas)),
      leaderTemplate: v.optional(podTemplate),
      workerTemplate: podTemplate,
      volumeClaimTemplates: v.optional(list(anything)),
    }),
  }),
});

export const LEADER_WORKER_SETS: Controller = {
  group: "leaderworkerset.x-k8s.io",
  kind: "LeaderWorkerSet",
  resource: "leaderworkersets",
  podSets({ body, reference, annotations, cluster }) {
    const { replicas = 1, leaderWorkerTemplate: group } = parse(schema, body).spec;
    const { size = 1, workerTemplate, leaderTemplate = workerTemplate } = group;
    if (annotations[`${PREFIX}exclusive-topology`] || annotations[`${PREFIX}subgroup-exclusive-topology`]) {
      cluster.warnings.add(EXCLUSIVE_TOPOLOGY, idOf(reference));
    }
    const shared = { labels: { [NAME_LABEL]: reference.name }, claimTemplates: group.volumeClaimTemplates };
    return [
      { role: "leader", replicas, template: leaderTemplate, ...shared },
      { role: "worker", replicas: replicas * (size - 1), template: workerTemplate, ...shared },
    ];
  },
  ownerKinds: ["StatefulSet"],
  identify: (_, { [NAME_LABEL]: name, [INDEX_LABEL]: index }) =>
    name ? { name, role: index === "0" ? "leader" : "worker" } : undefined,
};

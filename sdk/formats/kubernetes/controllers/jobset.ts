// A JobSet runs several copies of each of its Jobs.
import * as v from "valibot";
import { list } from "../../../model/schema-parts.js";
import { parse } from "../../../model/validate.js";
import { idOf } from "../references.js";
import { flag, labels, scalar, someFields } from "../schema-parts.js";
import { unchecked } from "../warnings.js";
import { jobParallelism, specSchema } from "./built-in.js";
import { type Controller, conditions, count, hasEnded, staysSuspended } from "./controller.js";

const optional = v.optional;

const NAME_LABEL = "jobset.sigs.k8s.io/jobset-name";
const ROLE_LABEL = "jobset.sigs.k8s.io/replicatedjob-name";
const EXCLUSIVE = "alpha.jobset.sigs.k8s.io/exclusive-topology";

const EXCLUSIVE_TOPOLOGY = unchecked("exclusive-topology", "a JobSet's exclusive topology is not evaluated");

const jobTemplate = someFields({ metadata: optional(someFields({ annotations: optional(labels) })), spec: specSchema });
const schema = someFields({
  spec: someFields({
    suspend: optional(flag),
    replicatedJobs: list(someFields({ name: scalar, replicas: count, template: jobTemplate })),
  }),
  status: optional(someFields({ conditions })),
});

export const JOB_SETS: Controller = {
  group: "jobset.x-k8s.io",
  kind: "JobSet",
  resource: "jobsets",
  podSets({ body, reference, metadata, annotations, cluster }) {
    const { spec, status } = parse(schema, body);
    return spec.replicatedJobs.map(({ name: role, replicas = 1, template: job }) => {
      if (annotations[EXCLUSIVE] || job.metadata?.annotations?.[EXCLUSIVE]) {
        cluster.warnings.add(EXCLUSIVE_TOPOLOGY, idOf({ ...reference, role }));
      }
      return {
        role,
        replicas: hasEnded(status) ? 0 : replicas * jobParallelism(job.spec),
        template: job.spec.template,
        labels: { [NAME_LABEL]: reference.name, [ROLE_LABEL]: role },
        isSuspended: staysSuspended(spec.suspend, metadata),
      };
    });
  },
  ownerKinds: ["Job"],
  identify: (_, { [NAME_LABEL]: name, [ROLE_LABEL]: role }) => (name && role ? { name, role } : undefined),
};

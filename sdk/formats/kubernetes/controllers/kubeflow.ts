// Kubeflow's training jobs all map a replica type, such as Master or Worker, to a count and a template.
import * as v from "valibot";
import { dictionary } from "../../../model/schema-parts.js";
import { parse } from "../../../model/validate.js";
import { flag, someFields } from "../schema-parts.js";
import { type Controller, conditions, count, hasEnded, podTemplate, staysSuspended } from "./controller.js";

const optional = v.optional;

const NAME_LABEL = "training.kubeflow.org/job-name";
const TYPE_LABEL = "training.kubeflow.org/replica-type";
/** The MPI operator marks its launcher and its workers with this label. */
const MPI_ROLE_LABEL = "training.kubeflow.org/job-role";

const replicaSpecs = dictionary(someFields({ replicas: count, template: podTemplate }));
const runSchema = someFields({
  spec: someFields({ runPolicy: optional(someFields({ suspend: optional(flag) })) }),
  status: optional(someFields({ conditions })),
});

function trainingJob(kind: string, field: string): Controller {
  const schema = someFields({ spec: someFields({ [field]: replicaSpecs }) });
  const isMpi = kind === "MPIJob";
  return {
    group: "kubeflow.org",
    kind,
    resource: `${kind.toLowerCase()}s`,
    podSets({ body, reference, metadata }) {
      const { spec, status } = parse(runSchema, body);
      return Object.entries(parse(schema, body).spec[field]).map(([type, { replicas = 1, template }]) => {
        const role = type.toLowerCase();
        return {
          role,
          replicas: hasEnded(status) ? 0 : replicas,
          template,
          labels: { [NAME_LABEL]: reference.name, [TYPE_LABEL]: role, ...(isMpi && { [MPI_ROLE_LABEL]: role }) },
          isSuspended: staysSuspended(spec.runPolicy?.suspend, metadata),
        };
      });
    },
    // An MPIJob runs its launcher through a Job.
    ownerKinds: isMpi ? [kind, "Job"] : [kind],
    identify(owner, labels) {
      const name = owner.kind === kind ? owner.name : labels[NAME_LABEL];
      const role = labels[TYPE_LABEL] ?? (isMpi ? labels[MPI_ROLE_LABEL] : undefined);
      return name && role ? { name, role: role.toLowerCase() } : undefined;
    },
  };
}

export const KUBEFLOW: readonly Controller[] = [
  trainingJob("PyTorchJob", "pytorchReplicaSpecs"),
  trainingJob("TFJob", "tfReplicaSpecs"),
  trainingJob("MPIJob", "mpiReplicaSpecs"),
  trainingJob("XGBoostJob", "xgbReplicaSpecs"),
  trainingJob("PaddleJob", "paddleReplicaSpecs"),
  trainingJob("JAXJob", "jaxReplicaSpecs"),
  trainingJob("MXJob", "mxReplicaSpecs"),
];

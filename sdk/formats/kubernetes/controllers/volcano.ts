// A Volcano Job starts no pod until `minAvailable` of them fit. Each task is a gang, and the tasks are one group.
import * as v from "valibot";
import { list, text } from "../../../model/schema-parts.js";
import { parse } from "../../../model/validate.js";
import { idOf } from "../references.js";
import { anything, scalar, someFields } from "../schema-parts.js";
import { type Controller, count, podTemplate } from "./controller.js";

const optional = v.optional;

const NAME_LABEL = "volcano.sh/job-name";
const TASK_LABEL = "volcano.sh/task-spec";
const ENDED_PHASES: ReadonlySet<string | undefined> = new Set(["Completed", "Failed", "Terminated", "Aborted"]);

const schema = someFields({
  spec: someFields({
    minAvailable: count,
    schedulerName: optional(text),
    priorityClassName: optional(scalar),
    volumes: optional(list(anything)),
    tasks: list(someFields({ name: optional(scalar), replicas: count, minAvailable: count, template: podTemplate })),
  }),
  status: optional(someFields({ state: optional(someFields({ phase: optional(text) })) })),
});

export const VOLCANO_JOBS: Controller = {
  group: "batch.volcano.sh",
  kind: "Job",
  resource: "jobs",
  podSets({ body, reference }) {
    const { spec, status } = parse(schema, body);
    const { schedulerName = "volcano", priorityClassName } = spec;
    const total = spec.tasks.reduce((sum, { replicas = 0 }) => sum + replicas, 0);
    const least =
      spec.minAvailable || spec.tasks.reduce((sum, task) => sum + (task.minAvailable ?? task.replicas ?? 0), 0);
    const group = spec.tasks.length > 1 && least > 1 ? { name: idOf(reference), min: least } : undefined;
    const hasEnded = ENDED_PHASES.has(status?.state?.phase);
    return spec.tasks.map(({ name, replicas = 0, minAvailable, template }, index) => {
      const role = name ?? `default${index}`;
      // This many must start even if every pod of the other tasks does.
      const share = spec.minAvailable ? spec.minAvailable - (total - replicas) : undefined;
      const min = Math.min(
        replicas,
        share === undefined ? (minAvailable ?? replicas) : Math.max(share, minAvailable ?? 0),
      );
      const isGang = !hasEnded && replicas > 0 && (min > 1 || group !== undefined);
      return {
        role,
        replicas: hasEnded ? 0 : replicas,
        gang: isGang ? { min: Math.max(min, 1), ...(group && { group }) } : undefined,
        template: { ...template, spec: { schedulerName, priorityClassName, ...template.spec } },
        labels: { [NAME_LABEL]: reference.name, [TASK_LABEL]: role },
        claimTemplates: spec.volumes,
      };
    });
  },
  ownerKinds: ["Job"],
  identify: ({ name }, labels) =>
    labels[TASK_LABEL] && labels[NAME_LABEL] === name ? { name, role: labels[TASK_LABEL] } : undefined,
};

import type { Step } from "../control-plane/extender.js";

/** Both ways of carrying a question out return nothing if the cluster managed it, and otherwise what went wrong. */
export interface Question {
  /** These are the command and its flags, without `--cluster`, `--namespace` and `--json`. */
  args: string[];
  /** These are given as `--workloads`. */
  manifests?: object[];
  /** Each of these is written to a file, which is given as the flag of that name. */
  files?: Record<string, object | string>;
  /** Returns another question to ask instead, in view of the answer to this one. */
  followUp?(plan): Question | undefined;
  /** A question with no replay says by this whether its answer has anything to carry out. */
  hasSteps?(plan): boolean;
  /** Does what a user would do, and leaves every choice to the control plane. */
  carryOut(plane, plan): Promise<string | undefined>;
  /** Does what the plan says, in its order and on its nodes. An answer that must hold unsteered has no replay. */
  replay?(plane, plan): Promise<string | undefined>;
}

/** Returns the name in a workload's id, which is the label `app` of its pods. */
export const appOf = (id) => id.split("/")[2].replace(/~\d+$/, "");

export function stepOf({ workload, replica }, node): Step {
  const app = appOf(workload);
  return { app, pod: workload.includes("/StatefulSet/") ? `${app}-${replica}` : undefined, node };
}

/** Returns the pod that a move or an eviction is about. */
export function podOf(plane, entry, node, taken = []) {
  const { app, pod = entry.name?.split("/")[1] } = stepOf(entry, node);
  const pods = plane.mirror.podsOf(app).filter((one) => one.spec.nodeName === node && !taken.includes(one));
  return pods.find(({ metadata }) => metadata.name === pod) ?? pods[0];
}

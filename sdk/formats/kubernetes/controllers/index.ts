import type { ApiKind } from "../api-kind.js";
import type { ApiObject } from "../objects.js";
import { ROLLOUTS } from "./argo.js";
import { BUILT_IN } from "./built-in.js";
import type { Controller } from "./controller.js";
import { JOB_SETS } from "./jobset.js";
import { KRUISE } from "./kruise.js";
import { KUBEFLOW } from "./kubeflow.js";
import { LEADER_WORKER_SETS } from "./leader-worker-set.js";
import { MONITORING } from "./prometheus.js";
import { RAY } from "./ray.js";
import { VOLCANO_JOBS } from "./volcano.js";

/** These are all the kinds that make pods. A new one is a file in this folder and a line here. */
export const CONTROLLERS: readonly Controller[] = [
  ...BUILT_IN,
  ROLLOUTS,
  ...RAY,
  JOB_SETS,
  LEADER_WORKER_SETS,
  ...KUBEFLOW,
  VOLCANO_JOBS,
  ...MONITORING,
  ...KRUISE,
];

const CONTROLLER_SET: ReadonlySet<ApiKind | undefined> = new Set(CONTROLLERS);

export function isController(object: ApiObject): object is ApiObject & { type: Controller } {
  return CONTROLLER_SET.has(object.type);
}

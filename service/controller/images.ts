// Keeps tasks that have an image off the nodes that could not run it.
import { asCondition, termsOf } from "../../sdk/model/selector.js";
import type { Selector, SelectorTerm, Workload } from "../../sdk/model/types.js";
import { CONTAINERS_LABEL } from "../protocol/messages.js";

function withRuntime(selector: Selector = {}): Selector {
  const narrowed = (term: SelectorTerm): SelectorTerm => ({
    ...term,
    [CONTAINERS_LABEL]: { exists: true, ...asCondition(term[CONTAINERS_LABEL] ?? {}) },
  });
  return Array.isArray(selector) ? termsOf(selector).map(narrowed) : narrowed(selector as SelectorTerm);
}

/** Returns the workload itself if it has no image. */
export function requiringRuntime(workload: Workload): Workload {
  const { tasks } = workload;
  if (workload.image !== undefined) return { ...workload, require: withRuntime(workload.require) };
  if (!tasks?.some(({ image }) => image !== undefined)) return workload;
  return {
    ...workload,
    tasks: tasks.map((task) => (task.image === undefined ? task : { ...task, require: withRuntime(task.require) })),
  };
}

// Will this release fit? It does if every workload in it gets all its pods, from its new template.
import { isDeepStrictEqual } from "node:util";
import { Route } from "../control-plane/extender.js";
import { isWorkload } from "../control-plane/progress.js";
import { appOf, podOf, type Question, stepOf } from "./question.js";

/** Returns the API server's refusal, if there is one. Admission refuses a bare pod at this point. */
async function applyAll(plane, objects) {
  try {
    for (const object of objects) await plane.apply(object);
    return undefined;
  } catch (error) {
    if (error.status === 403 || error.status === 422) return error.message;
    throw error;
  }
}

/** A Deployment that grows as it rolls first scales its old ReplicaSet up. The plan has no place for those pods. */
function isOfOldTemplate(mirror, { metadata }) {
  const set = mirror.find("ReplicaSet", metadata.ownerReferences?.[0].name);
  const deployment = mirror.find("Deployment", metadata.labels.app);
  return Boolean(set && deployment) && !isDeepStrictEqual(set.spec.template.spec, deployment.spec.template.spec);
}

/** A ReplicaSet deletes its cheapest pods first, so this makes it take those of the plan, in the plan's order. */
async function rankForDeletion(plane, evictions) {
  const pods = [];
  for (const eviction of evictions) {
    if (eviction.reason !== "preempted") pods.push(podOf(plane, eviction, eviction.node, pods));
  }
  const rank = ({ metadata }, index) => {
    const annotations = { "controller.kubernetes.io/pod-deletion-cost": String(index - pods.length) };
    return plane.patch("Pod", metadata.name, { metadata: { annotations } });
  };
  await Promise.all(pods.filter(Boolean).map(rank));
}

export function release(manifests, ...flags): Question {
  const workloads = manifests.filter(isWorkload);
  const names = workloads.map(({ metadata }) => metadata.name);
  return {
    args: ["place", ...flags],
    manifests,
    carryOut: async (plane) => (await applyAll(plane, manifests)) ?? plane.rollOut(workloads),

    async replay(plane, { placements, evictions }) {
      const steps = placements.map((placement) => stepOf(placement, placement.node));
      const route = new Route(steps, (pod) => isOfOldTemplate(plane.mirror, pod));
      plane.steer(route);
      await rankForDeletion(plane, evictions);
      // Workloads go in the order of their first placements, after those that only shrink.
      const turnOf = (name) =>
        names.includes(name) ? placements.findIndex(({ workload }) => appOf(workload) === name) : -2;
      const turns = [...new Set(manifests.map(({ metadata }) => metadata.name))].sort((a, b) => turnOf(a) - turnOf(b));
      for (const name of turns) {
        const objects = manifests.filter(({ metadata }) => metadata.name === name);
        // An autoscaler that lowers the count races the rollout, and the plan has it act first.
        if (evictions.some(({ workload, reason }) => reason === "scaled-down" && appOf(workload) === name)) {
          const autoscalers = objects.filter(({ kind }) => kind === "HorizontalPodAutoscaler");
          await applyAll(plane, autoscalers);
          if (autoscalers.length > 0) await plane.rollOut(objects.filter(isWorkload));
        }
        const refusal = await applyAll(plane, objects);
        if (refusal) return refusal;
        await plane.rollOut(objects.filter(isWorkload));
      }
      const stall = await plane.rollOut(workloads);
      if (stall || route.untaken.length === 0) return stall;
      return `no pod came for these placements: ${JSON.stringify(route.untaken)}`;
    },
  };
}

/**
 * Asks for more replicas of the last manifest than are likely to fit, and then for as many as fleetfit placed. A false
 * green is most likely at that edge.
 */
function fullestRelease(manifests, ...flags): Question {
  const last = manifests.at(-1);
  const sized = (replicas) => release(manifests.with(-1, { ...last, spec: { ...last.spec, replicas } }), ...flags);
  return {
    ...sized(10),
    followUp({ placements, unplaced }) {
      const placed = placements.filter(({ workload }) => appOf(workload) === last.metadata.name).length;
      return placed > 0 && unplaced.length > 0 ? sized(placed) : undefined;
    },
  };
}

/** Asks about new workloads: at the size that they have or, half of the time, at the largest that fits. */
export function firstRelease(random, manifests, ...flags): Question {
  return (manifests.at(-1).spec.replicas && random.chance(0.5) ? fullestRelease : release)(manifests, ...flags);
}

// Can these nodes be drained? They can if every pod on them is evicted, and every workload then runs as many as before.
import { Route } from "../control-plane/extender.js";
import { areStatusesCurrent, isRunning } from "../control-plane/progress.js";
import { cordoned } from "../generators/objects.js";
import { podOf, type Question, stepOf } from "./question.js";

function setUnschedulable(plane, nodes, value) {
  const change = (name) => plane.patch("Node", name, { spec: cordoned(plane.mirror.find("Node", name).spec, value) });
  return Promise.all(nodes.map(change));
}

export const cordon = (plane, nodes) => setUnschedulable(plane, nodes, true);
export const uncordon = (plane, nodes) => setUnschedulable(plane, nodes, false);

/** Returns the eviction API's refusal, if there is one: 429 from a spent budget, 500 for a pod under two. */
export async function evict(plane, { metadata: { name, uid } }) {
  const eviction = {
    apiVersion: "policy/v1",
    kind: "Eviction",
    metadata: { name },
    deleteOptions: { preconditions: { uid } },
  };
  try {
    await plane.api.send("POST", `${plane.pathOf("Pod", name)}/eviction`, eviction);
  } catch (error) {
    if (error.status === 429 || error.status === 500) return `${name}: ${error.message}`;
    // The pod may have been preempted meanwhile.
    if (error.status !== 404 && error.status !== 409) throw error;
  }
  await plane.mirror.until(
    `${name} to end`,
    () => !plane.mirror.all("Pod").some(({ metadata }) => metadata.uid === uid),
  );
  return undefined;
}

const isDaemon = ({ metadata }) => metadata.ownerReferences?.[0].kind === "DaemonSet";

/** Returns a function that waits until every workload but a DaemonSet runs as many pods as it does now. */
export function recoveryOf(plane) {
  const { mirror } = plane;
  const count = (app) => mirror.podsOf(app).filter(isRunning).length;
  const apps = mirror.all("Pod").flatMap((pod) => (isDaemon(pod) ? [] : pod.metadata.labels.app));
  const before = new Map(apps.map((app) => [app, count(app)]));
  const lacking = () => [...before.keys()].filter((app) => count(app) < before.get(app));
  const bare = mirror.all("Pod").filter(({ metadata }) => !metadata.ownerReferences);
  return async () => {
    const lost = bare.find(({ metadata }) => !mirror.find("Pod", metadata.name));
    if (lost) return `${lost.metadata.name}: nothing recreates it`;
    const stall = await plane.settle(lacking);
    await mirror.until("budgets to recover", () => areStatusesCurrent(mirror));
    return stall;
  };
}

/** As with `kubectl drain --ignore-daemonsets`, the pods of DaemonSets stay. */
export function podsToEvict(plane, nodes) {
  return plane.mirror.all("Pod").filter((pod) => nodes.includes(pod.spec.nodeName) && !isDaemon(pod));
}

/** Evicts as `kubectl drain` does: all that the budgets allow, and again once those run elsewhere. */
export async function empty(plane, nodes) {
  const recover = recoveryOf(plane);
  for (let pods = podsToEvict(plane, nodes); pods.length > 0; pods = podsToEvict(plane, nodes)) {
    const refusals = await Promise.all(pods.map((pod) => evict(plane, pod)));
    if (refusals.every(Boolean)) return (await recover()) ?? refusals.join("\n");
    const stall = await recover();
    if (stall && podsToEvict(plane, nodes).length === 0) return stall;
  }
  return undefined;
}

/** Evicts the pod of each move, and waits until its replacement runs where the move says. */
export async function replayMoves(plane, moves) {
  const recover = recoveryOf(plane);
  for (const move of moves) {
    const pod = podOf(plane, move, move.from);
    if (!pod) return `${move.workload} has no pod on ${move.from}`;
    plane.steer(new Route([stepOf(move, move.to)]));
    const failure = (await evict(plane, pod)) ?? (await recover());
    if (failure) return `moving ${pod.metadata.name} from ${move.from} to ${move.to}: ${failure}`;
  }
  return undefined;
}

export function drain(nodes): Question {
  return {
    args: ["drain", "--nodes", nodes.join(",")],

    async carryOut(plane) {
      await cordon(plane, nodes);
      await plane.untilIdle();
      return empty(plane, nodes);
    },

    async replay(plane, { moves }) {
      await cordon(plane, nodes);
      const failure = await replayMoves(plane, moves);
      const [left] = podsToEvict(plane, nodes);
      return failure ?? (left && `${left.metadata.name} is left on ${left.spec.nodeName}`);
    },
  };
}

// Adds and removes nodes, as the steps that `--kubectl` prints do.
import { kubectlSteps } from "../../../cli/views/kubectl.js";
import { isRolledOut } from "../control-plane/progress.js";
import { rentedNode } from "../generators/rented.js";
import { cordon, evict, podsToEvict, recoveryOf } from "./drain.js";
import { podOf } from "./question.js";

/** A provision's id is no valid name of a Node. */
const nodeNameOf = (id) => id.replace(/[^a-z0-9]+/g, "-");

export async function addNodes(plane, provisions) {
  if (provisions.length === 0) return;
  for (const each of provisions) await plane.apply(rentedNode({ ...each, node: nodeNameOf(each.node) }));
  await plane.untilIdle();
  await plane.settle(() =>
    plane.mirror.all("DaemonSet").flatMap((set) => (isRolledOut(plane.mirror, set) ? [] : set.metadata.name)),
  );
}

/** `kubectl drain` ends once the pods are gone, whether or not they run elsewhere. It waits only for budgets. */
async function drainNode(plane, node, recover) {
  const evictAll = () => Promise.all(podsToEvict(plane, [node]).map((pod) => evict(plane, pod)));
  while (podsToEvict(plane, [node]).length > 0) {
    const isHeld = (await evictAll()).every(Boolean);
    await plane.untilIdle();
    if (!isHeld) continue;
    const stall = await recover();
    const refusals = await evictAll();
    if (refusals.every(Boolean)) return `draining ${node}: ${stall ?? refusals.join("\n")}`;
  }
  return undefined;
}

/** The pods of DaemonSets go too, as the pod garbage collector would see to. */
async function deleteNode(plane, node) {
  await plane.api.send("DELETE", plane.pathOf("Node", node));
  await plane.mirror.until(`${node} to go`, () => !plane.mirror.find("Node", node));
  await plane.remove(({ spec }) => spec?.nodeName === node);
}

/** Returns the nodes in the order in which the printed steps delete them. */
function orderOfRemoval(plan) {
  const deletions = kubectlSteps(plan, { nodes: [] }).filter((line) => line.startsWith("kubectl delete node "));
  return deletions.map((line) => nodeNameOf(line.split(" ").at(-1).replaceAll("'", "")));
}

/** Cordons the plan's removals, and drains and deletes each in turn. In the end every workload must have its pods. */
export async function removeNodes(plane, plan) {
  const recover = recoveryOf(plane);
  const nodes = orderOfRemoval(plan);
  await cordon(plane, nodes);
  await plane.untilIdle();
  for (const node of nodes) {
    const stall = await drainNode(plane, node, recover);
    if (stall) return stall;
    await deleteNode(plane, node);
  }
  for (const move of plan.moves.filter(({ from }) => !plan.removals.includes(from))) {
    const refusal = await evict(plane, podOf(plane, move, move.from));
    if (refusal) return refusal;
  }
  return recover();
}

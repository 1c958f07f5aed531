// The hard rules, asked of one node at a time. A request is `{ workload, replica, task, exclude? }`.
import { fittingCards, shortfalls } from "./fit.js";
import { matchesNode, matchesWorkload } from "./selectors.js";

export const isHard = ({ hard = true }) => hard;

export function untolerated(node, { tolerations = [] }, soft = false) {
  const tolerates = ({ key, value = "", effect = "NoSchedule" }, toleration) =>
    (toleration.effect ?? effect) === effect &&
    (!toleration.key || toleration.key === key) &&
    (toleration.operator === "Exists" || String(toleration.value ?? "") === String(value));
  return node.taints.filter(
    (taint) => (taint.effect === "PreferNoSchedule") === soft && !tolerations.some((each) => tolerates(taint, each)),
  );
}

const isSelected = (node, { require = {}, avoid = [] }) => matchesNode(require, node) && !matchesNode(avoid, node);

export const isAt = (node, { level, name }) => level === "cluster" || node.labels.get(level) === name;

const butOwn = (bindings, { workload, replica }) =>
  bindings.filter((binding) => binding.workload.id !== workload.id || binding.replica !== replica);

/** Doubt about a binding never counts against a plan: rules forbid by the sure bindings, and allow by the possible. */
const sure = (world, request) => butOwn(world.bindings, request).filter(({ unsure }) => !unsure);
const possible = (world, request) => butOwn([...world.bindings, ...world.possibleBindings], request);

const matching = (bindings, selector) => bindings.filter(({ workload }) => matchesWorkload(selector, workload));

const beside = (world, node, topology = "node") => {
  const domain = node.labels.get(topology);
  return (binding) => domain !== undefined && world.labelOf(binding, topology) === domain;
};

function portInUse(world, node, request) {
  const isEvery = ({ address = "0.0.0.0" }) => address === "0.0.0.0";
  const clash = (a, b) =>
    a.port === b.port &&
    (a.protocol ?? "TCP") === (b.protocol ?? "TCP") &&
    (isEvery(a) || isEvery(b) || a.address === b.address);
  return request.workload.ports?.some((port) =>
    sure(world, request).some(
      (binding) => binding.node === node.id && binding.workload.ports?.some((to) => clash(port, to)),
    ),
  );
}

/** The other tasks of its replica, and the other replicas of its gang, unless their nodes have lost the label since. */
function failsTogether(world, node, { workload, replica }) {
  const strays = (bindings, topology) => {
    const labelled = bindings.filter((binding) => world.labelOf(binding, topology) !== undefined);
    return !node.labels.has(topology) || (labelled.length > 0 && !labelled.some(beside(world, node, topology)));
  };
  const { together = "node", gang, tasks = [] } = workload;
  return (
    (tasks.length > 1 && together !== "none" && strays(world.bindingsOf(workload.id, replica), together)) ||
    (gang?.topology !== undefined && strays(world.bindingsOf(workload.id), gang.topology))
  );
}

export function breaksWith(world, node, request, { workloads, topology = "node" }) {
  if (!node.labels.has(topology)) return true;
  if (matching(possible(world, request), workloads).some(beside(world, node, topology))) return false;
  // As in Kubernetes, a replica on a node without the label is nobody to follow.
  const canBeFollowed = (binding) => world.labelOf(binding, topology) !== undefined;
  return matching(sure(world, request), workloads).some(canBeFollowed) || !matchesWorkload(workloads, request.workload);
}

/** Its own `apart` entries that the node would break, and those of the workloads that run; equal ones count once. */
export function brokenApart(world, node, request) {
  const { workload } = request;
  const bindings = sure(world, request);
  const own = (workload.apart ?? []).filter(({ workloads, topology }) =>
    matching(bindings, workloads).some(beside(world, node, topology)),
  );
  const theirs = bindings.flatMap((binding) =>
    (binding.workload.apart ?? []).filter(
      ({ workloads, topology }) => matchesWorkload(workloads, workload) && beside(world, node, topology)(binding),
    ),
  );
  const keyOf = (rule) => JSON.stringify([rule.workloads, rule.topology ?? "node", isHard(rule)]);
  return [...new Map([...own, ...theirs].map((rule) => [keyOf(rule), rule])).values()];
}

export function breaksSpread(world, node, request, rule) {
  const { workload } = request;
  const { topology, maxSkew = 1, minDomains = 1, workloads = { workload: workload.id } } = rule;
  if (!node.labels.has(topology)) return true;
  // As in Kubernetes, a node that lacks the label of one hard rule counts for none of them.
  const required = isHard(rule) ? workload.spread.filter(isHard) : [rule];
  const counts = (each) =>
    required.every((other) => each.labels.has(other.topology)) &&
    (rule.nodeAffinityPolicy === "Ignore" || isSelected(each, workload)) &&
    (rule.nodeTaintsPolicy !== "Honor" || untolerated(each, workload).length === 0);
  const tiers = world.tiersFor(workload);
  const nodes = tiers.flatMap((tier) => world.nodesIn(tier)).filter(counts);
  const offers = ["node", "host"].includes(topology) ? [] : tiers.flatMap((tier) => world.offersOf(tier));
  const domains = new Set([...nodes, ...offers.filter(counts)].map(({ labels }) => labels.get(topology)));
  const replicasIn = (bindings, domain) => {
    const ids = nodes.filter(({ labels }) => labels.get(topology) === domain).map(({ id }) => id);
    const inside = bindings.filter((binding) => ids.includes(binding.node));
    return new Set(inside.map((binding) => `${binding.replica} ${binding.workload.id}`)).size;
  };
  const candidates = matching(possible(world, request), workloads);
  const fewest = domains.size < minDomains ? 0 : Math.min(...[...domains].map((each) => replicasIn(candidates, each)));
  const here = replicasIn(matching(sure(world, request), workloads), node.labels.get(topology));
  return here + Number(matchesWorkload(workloads, workload)) - fewest > maxSkew;
}

/** The first reason why the node refuses the task, or undefined. */
export function refusal(world, node, request) {
  const { workload, task, exclude = [] } = request;
  const { state = "ready" } = node.spec;
  const hard = (rules = []) => rules.filter(isHard);
  const isFar = ({ hard, places }) => hard && !places.some((place) => isAt(node, place));
  if (workload.pools && !workload.pools.includes(node.tier.pool)) return { reason: "wrong-pool" };
  if (exclude.includes(node.id) && !node.type) return { reason: "excluded" };
  if (state !== "ready") return { reason: state };
  if (untolerated(node, workload).length > 0) return { reason: "untolerated-taint" };
  if (!isSelected(node, workload) || workload.locality?.some(isFar)) return { reason: "selector-mismatch" };
  if (!task.capabilities.every((name) => node.capabilities.includes(name))) return { reason: "missing-capability" };
  const [shortfall] = shortfalls(world, node, task);
  if (shortfall) return { reason: "insufficient-resource", ...shortfall };
  if (task.gpu && fittingCards(world, node, task.gpu).length < task.gpu.count) return { reason: "no-fitting-gpu" };
  if (portInUse(world, node, request)) return { reason: "port-in-use" };
  if (failsTogether(world, node, request)) return { reason: "fails-together" };
  if (hard(workload.with).some((rule) => breaksWith(world, node, request, rule))) return { reason: "fails-affinity" };
  if (brokenApart(world, node, request).some(isHard)) return { reason: "fails-anti-affinity" };
  if (hard(workload.spread).some((rule) => breaksSpread(world, node, request, rule))) return { reason: "fails-spread" };
  return undefined;
}

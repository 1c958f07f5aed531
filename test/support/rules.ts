// The oracle's hard rules, which judge one node at a time. A request is `{ workload, replica, task, exclude? }`.
import { hasModel } from "./devices.js";
import { amountsOn, deviceChoices, shortfalls, tasksOf } from "./fit.js";
import { lacksDomain } from "./numa.js";
import { matchesNode, matchesWorkload } from "./selectors.js";
import { sum, unitsByName } from "./units.js";

export const isHard = ({ hard = true }) => hard;

/** Lists the taints that keep the workload off the node, or with `soft` those that only discourage it. */
export function untolerated(node, { tolerations = [] }, { soft = false } = {}) {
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

const withoutOwn = (bindings, { workload, replica }) =>
  bindings.filter((binding) => binding.workload.id !== workload.id || binding.replica !== replica);

/** Doubt about a binding never counts against a plan: rules forbid by the sure bindings, and allow by the possible. */
const sure = (world, request) => withoutOwn(world.bindings, request).filter(({ unsure }) => !unsure);
const possible = (world, request) => withoutOwn([...world.bindings, ...world.possibleBindings], request);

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

/** Of a list of levels, only the last binds. */
export function sharedTopologyOf(gang) {
  if (!Array.isArray(gang?.topology)) return gang?.topology;
  return gang.topology.at(-1) === "none" ? undefined : gang.topology.at(-1);
}

/** A task must join the other tasks of its replica and its gang, unless their nodes have lost the label since. */
function failsTogether(world, node, { workload, replica }) {
  const strays = (bindings, topology) => {
    const labelled = bindings.filter((binding) => world.labelOf(binding, topology) !== undefined);
    return !node.labels.has(topology) || (labelled.length > 0 && !labelled.some(beside(world, node, topology)));
  };
  const { together = "node", gang, tasks = [] } = workload;
  return (
    (tasks.length > 1 && together !== "none" && strays(world.bindingsOf(workload.id, replica), together)) ||
    (sharedTopologyOf(gang) !== undefined && strays(world.bindingsOf(workload.id), sharedTopologyOf(gang)))
  );
}

export function breaksWith(world, node, request, { workloads, topology = "node" }) {
  if (!node.labels.has(topology)) return true;
  if (matching(possible(world, request), workloads).some(beside(world, node, topology))) return false;
  // As in Kubernetes, a replica on a node without the label is nobody to follow.
  const canBeFollowed = (binding) => world.labelOf(binding, topology) !== undefined;
  return matching(sure(world, request), workloads).some(canBeFollowed) || !matchesWorkload(workloads, request.workload);
}

/** Lists the `apart` entries that the node would break, its own and those of running workloads. Equal ones count once. */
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
    !each.isLeaving &&
    required.every((other) => each.labels.has(other.topology)) &&
    (rule.nodeAffinityPolicy === "Ignore" || isSelected(each, workload)) &&
    (rule.nodeTaintsPolicy !== "Honor" || untolerated(each, workload).length === 0);
  const tiers = world.tiersFor(workload);
  const nodes = tiers.flatMap((tier) => world.nodesIn(tier)).filter(counts);
  const isPerMachine = ["node", "host", "kubernetes.io/hostname"].includes(topology);
  const offers = isPerMachine ? [] : tiers.flatMap((tier) => world.offersOf(tier));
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

/** Lists the volumes as one replica mounts them. A volume without a name gets one that no other replica has. */
export const mountsOf = ({ workload, replica }) =>
  (workload.volumes ?? [])
    .map((volume) => volume.byReplica?.find((entry) => entry.replica === replica) ?? volume)
    .map((mount, position) => ({ ...mount, name: mount.name ?? `${workload.id} ${replica} ${position}` }));

const usersOf = (bindings, { name }) => bindings.filter((each) => mountsOf(each).some((mount) => mount.name === name));

/** The replica's own binding is still there while it moves, and so holds its volumes in their domains. */
function volumeIsElsewhere(world, node, request) {
  return mountsOf(request).some((mount) => {
    const users = usersOf(world.bindings, mount).filter((each) => !each.unsure && world.labelOf(each, mount.topology));
    return users.length > 0 && !users.some(beside(world, node, mount.topology));
  });
}

function volumeInUse(world, node, request) {
  return mountsOf(request).some((mount) => {
    const users = usersOf(sure(world, request), mount);
    if (mount.access === "one-node") return users.length > 0 && !users.some(beside(world, node));
    return mount.access === "one-replica" && users.length > 0;
  });
}

function exceedsVolumeLimit(world, node, request) {
  const present = sure(world, request).filter(beside(world, node));
  return Object.entries(node.spec.volumeLimits ?? {}).some(([driver, limit]) => {
    const count = (replicas) =>
      new Set(replicas.flatMap(mountsOf).flatMap((mount) => (mount.driver === driver ? mount.name : []))).size;
    return count([...present, request]) > Math.max(limit, count(present));
  });
}

/** Returns the first resource of a quota that has no room for the replica. */
function overQuota(world, request) {
  const usedBy = (task, name) =>
    name === "gpu"
      ? (task.gpu?.share ?? 0n) * BigInt(task.gpu?.count ?? 0)
      : (task.resources.get(name) ?? 0n) + (task.optional.get(name) ?? 0n);
  for (const { workloads = {}, max } of world.quotas) {
    if (!matchesWorkload(workloads, request.workload)) continue;
    const others = matching(sure(world, request), workloads);
    for (const [resource, most] of unitsByName(max, "down")) {
      const wanted = sum(tasksOf(request.workload).map((task) => usedBy(task, resource)));
      if (wanted > 0n && wanted + sum(others.map(({ task }) => usedBy(task, resource))) > most) return { resource };
    }
  }
  return undefined;
}

const hard = (rules = []) => rules.filter(isHard);

/**
 * Each rule has the name of its reason, and gets `{ world, node, request, workload, task }`. It returns something
 * truthy if the node refuses the task; an object is added to the refusal. The order is that in which reasons are counted.
 */
const HARD_RULES = {
  rejected: ({ workload }) => workload.rejected !== undefined,
  "over-quota": ({ world, request }) => overQuota(world, request),
  "wrong-pool": ({ node, workload }) => workload.pools && !workload.pools.includes(node.tier.pool),
  excluded: ({ node, request }) => request.exclude?.includes(node.id) && !node.type,
  unreachable: ({ node }) => node.spec.state === "unreachable",
  cordoned: ({ node }) => node.spec.state === "cordoned",
  "untolerated-taint": ({ node, workload }) => untolerated(node, workload).length > 0,
  "selector-mismatch": ({ node, workload, task }) =>
    !isSelected(node, workload) ||
    !isSelected(node, workload.tasks?.find(({ name }) => name === task.name) ?? {}) ||
    workload.locality?.some(({ hard, places }) => hard && !places.some((place) => isAt(node, place))),
  "missing-capability": ({ node, task }) =>
    task.capabilities.filter((name) => !node.capabilities.includes(name)).map((missing) => ({ missing }))[0],
  "volume-unreachable": ({ node, request }) =>
    mountsOf(request).some(({ require = {} }) => !matchesNode(require, node)),
  "too-few-cards": ({ world, node, task: { gpu } }) => {
    if (!gpu) return false;
    const owned = node.cards.filter((card) => hasModel(card, gpu.models)).length;
    const named = owned === 0 && gpu.models?.length > 0 && { missing: gpu.models.toSorted().join(" or ") };
    const emptied = Object.assign(world.copy(), { bindings: [] });
    return deviceChoices(emptied, node, gpu).length === 0 && { reason: "no-fitting-gpu", ...named };
  },
  "too-small": ({ world, node, task }) => {
    const [name] = amountsOn(node, task).find(([each, units]) => units > (node.sizes.get(each) ?? 0n)) ?? [];
    const shortfall = shortfalls(world, node, task).find(({ resource }) => resource === name);
    return shortfall && { reason: "insufficient-resource", ...shortfall };
  },
  "no-fitting-gpu": ({ world, node, task }) => deviceChoices(world, node, task.gpu).length === 0 && { inUse: true },
  "insufficient-resource": ({ world, node, task }) => shortfalls(world, node, task)[0],
  "no-fitting-numa-domain": ({ world, node, request }) => lacksDomain(world, node, request),
  "volume-elsewhere": ({ world, node, request }) =>
    volumeIsElsewhere(world, node, request) && { reason: "volume-unreachable" },
  "port-in-use": ({ world, node, request }) => portInUse(world, node, request),
  "volume-in-use": ({ world, node, request }) => volumeInUse(world, node, request),
  "volume-limit": ({ world, node, request }) => exceedsVolumeLimit(world, node, request),
  "fails-together": ({ world, node, request }) => failsTogether(world, node, request),
  "fails-affinity": ({ world, node, request, workload }) =>
    hard(workload.with).some((rule) => breaksWith(world, node, request, rule)),
  "fails-anti-affinity": ({ world, node, request }) => brokenApart(world, node, request).some(isHard),
  "fails-spread": ({ world, node, request, workload }) =>
    hard(workload.spread).some((rule) => breaksSpread(world, node, request, rule)),
};

/** Returns the first reason why the node refuses the task, or undefined if the task fits. */
export function refusal(world, node, request) {
  const subject = { world, node, request, workload: request.workload, task: request.task };
  for (const [reason, refuses] of Object.entries(HARD_RULES)) {
    const verdict = refuses(subject);
    if (verdict) return { reason, ...(typeof verdict === "object" && verdict) };
  }
  return undefined;
}

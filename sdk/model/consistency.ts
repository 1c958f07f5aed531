// Checks across the fields of one well-formed workload, node or list of pools.
import { cardsOf } from "./card.js";
import { checkCards, checkGpuRequest } from "./card-consistency.js";
import { FleetfitError, type Segments, show } from "./errors.js";
import { checkLimit, LIMITS } from "./limits.js";
import { checkNumaDomains } from "./numa.js";
import type { Hardware, Needs, Pool, Resources, Tier, Workload } from "./types.js";

function contradiction(problem: string, ...segments: Segments): never {
  throw new FleetfitError("contradiction", problem, { segments });
}

export function duplicateError(what: string, name: string, segments: Segments): FleetfitError {
  return new FleetfitError("duplicate-id", `duplicate ${what} ${show(name)}; give each its own`, { segments });
}

export function checkUnique(names: readonly string[], what: string, placeOf: (index: number) => Segments): void {
  if (names.length < 2) return;
  const seen = new Set<string>();
  names.forEach((name, index) => {
    if (seen.has(name)) throw duplicateError(what, name, placeOf(index));
    seen.add(name);
  });
}

function checkResourceCount(resources: Resources | undefined, at: Segments): void {
  if (resources) checkLimit(Object.keys(resources).length, LIMITS.resources, "resources", at);
}

function checkNeeds({ resources, optionalResources, gpu }: Needs, at: Segments): void {
  checkResourceCount(resources, at);
  checkResourceCount(gpu?.resources, at);
  if (gpu) checkGpuRequest(gpu, [...at, "gpu"]);
  checkResourceCount(optionalResources, at);
  if (!resources || !optionalResources) return;
  for (const name of Object.keys(optionalResources)) {
    if (!Object.hasOwn(resources, name)) continue;
    contradiction(`${show(name)} is under resources too; keep one of the two`, ...at, "optionalResources", name);
  }
}

/** As the last of a gang's levels, this lets the gang go as wide as it must. */
export const ANY_DOMAIN = "none";

function checkGangLevels(levels: readonly string[], at: Segments): void {
  if (levels.length === 0) contradiction("the list is empty; name a label, or remove the key", ...at);
  checkLimit(levels.length, LIMITS.gangLevels, "levels", at);
  checkUnique(levels, "level", (index) => [...at, index]);
  const open = levels.slice(0, -1).indexOf(ANY_DOMAIN);
  if (open >= 0)
    contradiction(`nothing is wider than ${show(ANY_DOMAIN)}; list the narrowest level first`, ...at, open);
}

function checkVolumes({ volumes = [], replicas, tasks = [], together = "node" }: Workload, at: Segments): void {
  if (volumes.length > 0 && tasks.length > 1 && together !== "node") {
    contradiction("a replica mounts its volumes on one node; remove together", ...at, "together");
  }
  volumes.forEach(({ byReplica = [] }, position) => {
    const place = [...at, "volumes", position, "byReplica"];
    if (byReplica.length > 0 && replicas === "all") {
      contradiction('the numbers of replicas "all" depend on the nodes; state a count of replicas', ...place);
    }
    const numbers = byReplica.map(({ replica }) => String(replica));
    checkUnique(numbers, "replica", (index) => [...place, index, "replica"]);
  });
}

/** Checks the fields that say how the replicas are counted and replaced. */
function checkController({ replicas, gang, daemon, autoscale, rollout }: Workload, at: Segments): void {
  if (daemon && (replicas !== "all" || gang)) {
    contradiction('a daemon runs on each node by itself; give it replicas "all", and no gang', ...at, "daemon");
  }
  if (autoscale && (replicas === "all" || gang)) {
    contradiction('it cannot set the count of a gang, or of replicas "all"; remove it', ...at, "autoscale");
  }
  if (autoscale?.max !== undefined && (autoscale.min ?? 0) > autoscale.max) {
    contradiction(`${autoscale.min} is more than max; lower it, or raise max`, ...at, "autoscale", "min");
  }
  if (!rollout) return;
  if (gang) contradiction("a gang is replaced whole; remove rollout", ...at, "rollout");
  if (replicas === "all" && !daemon) contradiction('with replicas "all", it needs daemon: true', ...at, "rollout");
  const { strategy = "rolling" } = rollout;
  for (const key of ["maxSurge", "maxUnavailable"] as const) {
    const isRead = strategy === "rolling" || (strategy === "ordered" && key === "maxUnavailable");
    if (isRead || rollout[key] === undefined) continue;
    contradiction(`the strategy ${strategy} takes no ${key}; remove one of the two`, ...at, "rollout", key);
  }
}

export function checkWorkload(workload: Workload, at: Segments): void {
  const { tasks, gang, replicas = 1, locality, tolerations } = workload;
  checkNeeds(workload, at);
  if (workload.volumes) checkVolumes(workload, at);
  if (tasks) {
    if (tasks.length === 0) contradiction("the list is empty; add a task, or remove the key", ...at, "tasks");
    for (const key of ["resources", "optionalResources", "capabilities", "gpu"] as const) {
      if (workload[key]) contradiction(`${key} cannot stand beside tasks; move it into a task`, ...at, key);
    }
    const names = tasks.map((task) => task.name);
    checkUnique(names, "task name", (index) => [...at, "tasks", index, "name"]);
    for (const [index, task] of tasks.entries()) checkNeeds(task, [...at, "tasks", index]);
    if (replicas === "all" && tasks.length > 1 && (workload.together ?? "node") !== "node") {
      contradiction('replicas "all" puts a whole replica on each node; remove together', ...at, "together");
    }
  }
  if (typeof gang === "object" && typeof gang.topology === "object")
    checkGangLevels(gang.topology, [...at, "gang", "topology"]);
  if (typeof gang === "object" && gang.min !== undefined && replicas !== "all" && gang.min > replicas) {
    contradiction(
      `${gang.min} is more than the ${replicas} replicas; lower it, or raise replicas`,
      ...at,
      "gang",
      "min",
    );
  }
  checkController(workload, at);
  locality?.forEach(({ places }, entry) => {
    const index = places.findIndex(({ level, name }) => name === undefined && level !== "cluster");
    if (index < 0) return;
    const segments = [...at, "locality", entry, "places", index, "name"];
    throw new FleetfitError("missing-key", `"name" is missing; say which ${places[index].level}`, { segments });
  });
  tolerations?.forEach(({ key, operator, value }, index) => {
    const place = [...at, "tolerations", index];
    if (!key && operator !== "Exists") contradiction("it has no key; add one, or use operator Exists", ...place);
    if (operator === "Exists" && (value ?? "") !== "")
      contradiction("Exists takes no value; use Equal", ...place, "value");
  });
}

export function checkHardware(hardware: Hardware, at: Segments): void {
  const { resources, gpus = [] } = hardware;
  checkResourceCount(resources, at);
  checkNumaDomains(hardware, at);
  checkCards(hardware, at);
  for (const group of gpus) checkResourceCount(group.resources, at);
}

export function isElastic(tier: Tier): boolean {
  if (tier.scaleOut !== undefined) return tier.scaleOut === "elastic";
  return tier.candidateInstanceTypes !== undefined || tier.typeSelector !== undefined;
}

export function checkPools(pools: readonly Pool[]): void {
  const poolNames = pools.map((pool) => pool.name);
  checkUnique(poolNames, "pool name", (index) => ["pools", index, "name"]);
  let offerings = 0;
  pools.forEach(({ tiers }, poolIndex) => {
    const at = ["pools", poolIndex, "tiers"];
    if (tiers.length === 0) contradiction("the list is empty; add a tier", ...at);
    const tierNames = tiers.map((tier) => tier.name);
    checkUnique(tierNames, "tier name", (index) => [...at, index, "name"]);
    const [, second] = tiers.filter((tier) => !isElastic(tier));
    if (second) {
      const problem = `${show(second.name)} is the pool's second fixed tier; make it elastic, or give it its own pool`;
      contradiction(problem, ...at, tiers.indexOf(second));
    }
    tiers.forEach((tier, tierIndex) => {
      const types = tier.candidateInstanceTypes ?? [];
      const typesAt = [...at, tierIndex, "candidateInstanceTypes"];
      if (isElastic(tier) && types.length === 0 && !tier.typeSelector) {
        contradiction(`the elastic tier ${show(tier.name)} has no instance types; list at least one`, ...typesAt);
      }
      const typeNames = types.map((type) => type.instanceType);
      checkUnique(typeNames, "instance type", (index) => [...typesAt, index, "instanceType"]);
      checkUnique(tier.zones ?? [], "zone", (index) => [...at, tierIndex, "zones", index]);
      for (const [index, type] of types.entries()) {
        checkHardware(type, [...typesAt, index]);
        // Laying out the MIG instances is what checks them.
        cardsOf(type.gpus, [...typesAt, index]);
      }
      offerings += types.length * (tier.zones?.length || 1);
      checkLimit(offerings, LIMITS.offerings, "combinations of tier, instance type and zone", typesAt);
    });
  });
}

/** Yields an error for each workload whose id was used before, where `checkUnique` throws only the first. */
export function* repeatedIds(workloads: readonly { id: string }[], section: string): Generator<FleetfitError> {
  const seen = new Set<string>();
  for (const [index, { id }] of workloads.entries()) {
    if (seen.has(id)) yield duplicateError("workload id", id, [section, index, "id"]);
    seen.add(id);
  }
}

// The oracle's own model of a fleet, in plain objects. Plans are predicted from it and replayed on it.
import { replacementCards, tasksOf, tightestCards } from "./fit.js";
import { textLabels } from "./selectors.js";
import { toQuantity, unitsByName } from "./units.js";

function tiersOf(pools) {
  const first = pools.find(({ name }) => name === "default") ?? { name: "default", tiers: [{ name: "default" }] };
  return [first, ...pools.filter((pool) => pool !== first)].flatMap((pool) =>
    pool.tiers.map((tier) => ({
      ...tier,
      pool: pool.name,
      elastic: tier.scaleOut ? tier.scaleOut === "elastic" : tier.candidateInstanceTypes !== undefined,
      durable: tier.reliability ? tier.reliability === "durable" : tier.launchMode !== "spot",
    })),
  );
}

function nodeOf(spec, tier) {
  const implied = {
    host: spec.id,
    ...(tier.kind && { cloud: tier.kind }),
    ...(tier.region && { region: tier.region }),
    launchMode: tier.launchMode ?? "on-demand",
    reliability: tier.durable ? "durable" : "interruptible",
    "fleetfit:tier": tier.name,
    ...(tier.elastic && { "kubernetes.io/hostname": spec.id, "kubernetes.io/os": "linux" }),
    ...(tier.elastic && spec.instanceType && { "node.kubernetes.io/instance-type": spec.instanceType }),
  };
  return {
    id: spec.id,
    spec,
    tier,
    labels: textLabels(implied, tier.labels, spec.labels, { node: spec.id }),
    sizes: unitsByName(spec.resources, "down"),
    cards: (spec.gpus ?? []).flatMap((group) =>
      Array(group.count ?? 1).fill({ model: group.model, sizes: unitsByName(group.resources, "down"), spec: group }),
    ),
    capabilities: spec.capabilities ?? [],
    taints: spec.taints ?? [],
  };
}

const taskOrder = ({ workload, replica, task }) => [
  workload.id,
  replica,
  tasksOf(workload).findIndex(({ name }) => name === task.name),
];

function compareBindings(a, b) {
  const [keysA, keysB] = [a, b].map(taskOrder);
  const first = keysA.findIndex((key, index) => key !== keysB[index]);
  return keysA[first] < keysB[first] ? -1 : 1;
}

/** A binding is one task where it runs: `{ workload, replica, task, node, gpus }`, with `node` an id. */
export class World {
  tiers;
  budgets;
  quotas;
  nodes = new Map();
  bindings = [];
  /** While `checkPlan` runs, these bindings may or may not have existed when a step was decided. */
  possibleBindings = [];
  /** The last plan did not show which declaration these workloads kept. See `fateOf`. */
  undecided = [];

  /** `running` entries name their `replica` and `task` wherever a replica has several entries, as saved fleets do. */
  constructor({ nodes = [], pools = [], running = [], budgets = [], quotas = [] }) {
    this.budgets = budgets;
    this.tiers = tiersOf(pools);
    this.quotas = quotas;
    this.addNodes(nodes);
    for (const { at, ...workload } of running) {
      at.forEach(({ node, gpus, mig, numa, replica, task: name, health, protection }, position) => {
        for (const task of tasksOf(workload).filter((each) => (name ?? each.name) === each.name)) {
          const cards = (task.gpu && gpus) ?? tightestCards(this, this.nodes.get(node), task);
          this.bindings.push({
            workload,
            replica: replica ?? position,
            task,
            node,
            gpus: cards,
            mig: mig && { profile: task.gpu.profile, ...mig },
            numa,
            health,
            protection,
          });
        }
      });
    }
  }

  copy(): World {
    return Object.assign(new World({}), this, { nodes: new Map(this.nodes), bindings: [...this.bindings] });
  }

  without(binding): World {
    return Object.assign(this.copy(), { bindings: this.bindings.filter((each) => each !== binding) });
  }

  addNodes(specs) {
    for (const { count, ...spec } of specs) {
      const ids = count === undefined ? [spec.id] : Array.from({ length: count }, (_, n) => `${spec.id}-${n}`);
      for (const id of ids) this.#set({ ...spec, id });
    }
  }

  updateNode(id, change) {
    this.#set({ ...this.nodes.get(id).spec, ...change });
    const node = this.nodes.get(id);
    const lacksCards = ({ task, gpus }) =>
      task.gpu && gpus.filter((card) => card < node.cards.length).length < task.gpu.count;
    const displaced = this.bindingsOn(node).filter(lacksCards).sort(compareBindings);
    this.bindings = this.bindings.filter((binding) => !displaced.includes(binding));
    for (const binding of displaced) this.bindings.push({ ...binding, gpus: replacementCards(this, node, binding) });
  }

  /** Gives a running workload a declaration with the same needs. Its tasks stay where they are. */
  redeclare(workload) {
    this.bindings = this.bindings.map((binding) => {
      if (binding.workload.id !== workload.id) return binding;
      return { ...binding, workload, task: tasksOf(workload).find(({ name }) => name === binding.task.name) };
    });
  }

  removeNode(id) {
    this.nodes.delete(id);
    const lost = this.bindingsOn({ id }).map(({ workload, replica }) => ({ workload: workload.id, replica }));
    return lost.filter(({ workload, replica }) => this.release(workload, replica));
  }

  release(id, replica?) {
    const leaving = this.bindingsOf(id, replica);
    this.bindings = this.bindings.filter((binding) => !leaving.includes(binding));
    this.undecided = this.undecided.filter((each) => this.declarationOf(each));
    return leaving.length > 0;
  }

  declarationOf(id) {
    return this.bindingsOf(id)[0]?.workload;
  }

  /** A replica is lost if any of its tasks is on an unreachable node. */
  isLost(id, replica): boolean {
    return this.bindingsOf(id, replica).some(({ node }) => this.nodes.get(node).spec.state === "unreachable");
  }

  bindingsOn(node) {
    return this.bindings.filter((binding) => binding.node === node.id);
  }

  bindingsOf(id, replica?) {
    return this.bindings.filter(
      (binding) => binding.workload.id === id && (replica ?? binding.replica) === binding.replica,
    );
  }

  replicasOf(id): number[] {
    return [...new Set(this.bindingsOf(id).map(({ replica }) => replica))].sort((a, b) => a - b);
  }

  labelOf(binding, key) {
    return this.nodes.get(binding.node).labels.get(key);
  }

  nodesIn(tier) {
    return [...this.nodes.values()].filter((node) => node.tier === tier);
  }

  /** Lists the tiers that a workload may use, in the order of the cascade. */
  tiersFor({ pools }) {
    return pools ? [...new Set(pools)].flatMap((name) => this.tiers.filter(({ pool }) => pool === name)) : this.tiers;
  }

  /** Lists the nodes that the tier could provision next: one for each type and zone, in listed order. */
  offersOf(tier) {
    if (!tier.elastic || this.nodesIn(tier).length >= (tier.maxNodes ?? Infinity)) return [];
    let number = 0;
    while (this.nodes.has(`${tier.pool}-${tier.name}-${number}`)) number++;
    const overhead = unitsByName(tier.overhead, "up");
    return tier.candidateInstanceTypes.flatMap((type) =>
      (tier.zones?.length ? tier.zones : [undefined]).map((zone) => {
        const id = `${tier.pool}-${tier.name}-${number}`;
        const labels = { ...type.labels, ...(zone && { zone }) };
        const offer = nodeOf({ ...type, id, labels, pool: tier.pool, tier: tier.name }, tier);
        for (const [name, size] of offer.sizes) {
          const left = size - (overhead.get(name) ?? 0n);
          offer.sizes.set(name, left > 0n ? left : 0n);
        }
        return { ...offer, type };
      }),
    );
  }

  provision({ spec, sizes }) {
    const resources = Object.fromEntries([...sizes].map(([name, units]) => [name, toQuantity(units, name)]));
    this.#set({ ...spec, resources });
  }

  #set(spec) {
    const inPool = this.tiers.filter(({ pool }) => pool === (spec.pool ?? "default"));
    const tier = inPool.find(({ name, elastic }) => (spec.tier === undefined ? !elastic : name === spec.tier));
    this.nodes.set(spec.id, nodeOf(spec, tier));
  }
}

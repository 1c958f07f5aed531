// Seeded fleets, accounts and workloads for the scheduler's random tests.
import { seededRandom } from "../../sdk/model/hash.js";

export const QUOTA = 6;
export const ACCOUNTS = [
  { name: "free", users: ["ann"] },
  { name: "capped", users: ["bob"], quota: { cpu: QUOTA } },
];
const rule = (rack) => ({ name: rack, require: { rack } });
export const PROFILES = [{ type: "ask", rules: [rule("r1")], challenger: { rules: [rule("r2")], share: 0.5 } }];

/** Only these nodes can hold a task. The others are there to make the fleet large. */
export const WORKERS = { role: "worker" };
const HARDWARE = { resources: { cpu: 4, memory: 8 }, gpus: [{ count: 2 }] };
const CLOUD = {
  name: "cloud",
  leadTime: "2s",
  maxNodes: 2,
  candidateInstanceTypes: ["m", "n"].map((instanceType) => ({ instanceType, ...HARDWARE, labels: WORKERS })),
};

export const seeds = (usual) => Array.from({ length: Number(process.env.FLEETFIT_SEEDS ?? usual) }, (_, seed) => seed);

export class RandomCluster {
  serial = 0;
  services = new Map();

  constructor(seed) {
    this.seed = seed;
    this.random = seededRandom(seed);
    this.preempt = seed % 2 === 0;
  }

  chance = (share) => this.random() < share;
  pick = (choices) => [...choices][Math.floor(this.random() * (choices.length ?? choices.size))];
  /** Each choice is a weight and a value. */
  pickWeighted = (choices) => this.pick(choices.flatMap(([weight, value]) => Array(weight).fill(value)));

  /** The inventory grows in blocks of 256 slots, so a third of the fleets cross that size and a third are beyond it. */
  document() {
    const count = [0, 250, 300][this.seed % 3];
    const nodes = Array.from({ length: 4 }, () => this.node());
    if (count > 0) nodes.splice(2, 0, { id: "tiny", count, resources: { cpu: 0.5 } });
    const budgets = this.seed % 5 < 2 ? [{ name: "services", workloads: {}, maxUnavailable: 1 }] : [];
    return { nodes, budgets, pools: [{ name: "default", tiers: [{ name: "own", leadTime: 0 }, CLOUD] }] };
  }

  node() {
    const labels = { ...WORKERS, rack: this.pick(["r1", "r2"]) };
    return { id: `n${this.serial++}`, ...HARDWARE, labels, hotSpare: this.chance(0.2) };
  }

  workload(id, user) {
    const { chance, pick } = this;
    const resources = { cpu: pick([1, 1, 1, 2, 3, chance(0.2) ? 5 : 4]), memory: pick([1, 2, 6]) };
    const needs = { resources, ...(chance(0.3) && { gpu: { count: pick([1, 2]) } }) };
    // The command tells the executor what the task needs, and whose it is.
    const command = [String(resources.cpu), String(resources.memory), user];
    const shape = pick([
      ...Array(6).fill(needs),
      { ...needs, replicas: pick([0, 2, 3, "all"]) },
      { ...needs, replicas: "all", daemon: id.startsWith("service") },
      { ...needs, replicas: 3, gang: pick([true, { min: 2 }, { topology: "rack", min: 2 }]) },
      { tasks: ["x", "y"].map((name) => ({ name, ...needs })), together: pick(["node", "none"]) },
    ]);
    const extra = pick([
      ...Array(6).fill({}),
      { ports: [{ port: 80 }] },
      { labels: { kind: "loud" } },
      { apart: [{ workloads: { kind: "loud" }, topology: "rack" }] },
      { with: [{ workloads: { kind: "loud" } }] },
      { locality: [{ places: [{ level: "host", name: "n0" }] }] },
      { start: pick([500, 5000]) },
      { duration: pick([0, 700, 3000]) },
      { intent: { type: "ask" } },
      { migrate: "never" },
      { retries: 2 },
      { retries: 1, duration: 700 },
      shape.tasks ? {} : { volumes: [{ topology: "rack" }] },
    ]);
    const rolls = !shape.gang && (shape.replicas !== "all" || shape.daemon) && chance(0.3);
    const strategy = pick(["rolling", "ordered", "blue-green", "recreate"]);
    const rollout = { strategy, ...(strategy === "rolling" && { maxSurge: pick([0, 2]), partition: pick([0, 0, 1]) }) };
    return { id, command, priority: pick([0, 0, 0, 1, 2]), ...shape, ...extra, ...(rolls && { rollout }) };
  }

  /** Returns the next declaration of the services: each is new, changed in place, unchanged or left out. */
  declaration(user) {
    for (const id of ["service-a", "service-b"]) {
      const known = this.services.get(id);
      const changes = { replicas: this.pick([1, 2, 3]), avoid: { rack: this.pick(["r1", "r2", "r3"]) } };
      if (known?.daemon) changes.replicas = "all";
      if (known?.command[2] !== user || this.chance(0.25)) this.services.set(id, this.workload(id, user));
      else if (this.chance(0.3)) this.services.set(id, { ...known, env: { VERSION: String(this.serial++) } });
      else if (this.chance(0.8)) this.services.set(id, { ...known, ...changes, ...(known.gang && { replicas: 3 }) });
    }
    return [...this.services.values()].filter(() => this.chance(0.9));
  }
}

import { FleetfitError, type Segments } from "./errors.js";

/** Input past one of these is refused at once. `docs/model.md` lists them for users. */
export const LIMITS = {
  nodes: 4_000_000,
  /** One call may place this many tasks, which also limits the replicas of one workload. */
  replicas: 2_000_000,
  tasksPerReplica: 1024,
  /** One node, card or request may name this many resources. */
  resources: 256,
  cardsPerNode: 1024,
  numaDomains: 256,
  cards: 32_000_000,
  cardLabels: 64,
  /** A MIG card may have this many memory slices, and so this many instances. */
  migSlices: 16,
  migProfiles: 64,
  /** An offering is one combination of tier, instance type and zone. */
  offerings: 100_000,
  /** One `prefer`, `with`, `apart`, `spread`, `ports`, `volumes` or `resilience` list may have this many entries. */
  rules: 1024,
  /** A gang's topology may list this many levels. */
  gangLevels: 32,
  columnBytes: 2 ** 31 - 2 ** 16,
  fileBytes: 500 * 2 ** 20,
  /** Parsing YAML takes many times its size in memory. */
  yamlBytes: 128 * 2 ** 20,
  /** The aliases of one YAML file may expand to this much. */
  aliasBytes: 64 * 2 ** 20,
  tokenBytes: 2 ** 16,
  tableLines: 5_000_000,
  /** This limits a table that is written, since it has a column for every label of any row. */
  tableCells: 50_000_000,
  nesting: 100,
  /** One job in the scheduler may set this many status keys. */
  statusKeys: 1024,
  /** This limits one line that a child process writes to the scheduler. */
  messageBytes: 2 ** 20,
  threads: 256,
  /** One simulation may have this many runs. */
  runs: 100_000,
  /** These two limit a fill: its load, as a multiple of the fleet, and the tasks that arrive in one run. */
  load: 100,
  arrivals: 10_000_000,
} as const;

export function checkLimit(count: number, limit: number, what: string, segments: Segments = []): void {
  if (count <= limit) return;
  const problem = `${count.toLocaleString("en")} ${what} are more than the limit of ${limit.toLocaleString("en")}`;
  throw new FleetfitError("limit-exceeded", problem, { segments });
}

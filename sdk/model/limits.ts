import { FleetfitError, type Segments } from "./errors.js";

/** Input past one of these is refused at once. `docs/model.md` lists them for users. */
export const LIMITS = {
  nodes: 4_000_000,
  /** Tasks that one call may place, and so the replicas of one workload. */
  replicas: 2_000_000,
  tasksPerReplica: 1024,
  /** Resources that one node, card or request names. */
  resources: 256,
  cardsPerNode: 1024,
  cards: 32_000_000,
  /** Combinations of tier, instance type and zone. */
  offerings: 100_000,
  /** Entries of one `prefer`, `with`, `apart`, `spread`, `ports` or `resilience` list. */
  rules: 1024,
  columnBytes: 2 ** 31 - 2 ** 16,
  fileBytes: 500 * 2 ** 20,
  /** Parsing YAML takes many times its size in memory. */
  yamlBytes: 128 * 2 ** 20,
  /** What the aliases of one YAML file may stand for, written out. */
  aliasBytes: 64 * 2 ** 20,
  tokenBytes: 2 ** 16,
  tableLines: 5_000_000,
  /** Of a table that is written, which has a column for every label of any row. */
  tableCells: 50_000_000,
  nesting: 100,
  /** Of one job in the scheduler. */
  statusKeys: 1024,
  /** One line that a child process writes to the scheduler. */
  messageBytes: 2 ** 20,
  threads: 256,
  /** Of one simulation. */
  runs: 100_000,
  /** Of a fill: its load, as a multiple of the fleet, and the tasks that arrive in one run. */
  load: 100,
  arrivals: 10_000_000,
} as const;

export function checkLimit(count: number, limit: number, what: string, segments: Segments = []): void {
  if (count <= limit) return;
  const problem = `${count.toLocaleString("en")} ${what} are more than the limit of ${limit.toLocaleString("en")}`;
  throw new FleetfitError("limit-exceeded", problem, { segments });
}

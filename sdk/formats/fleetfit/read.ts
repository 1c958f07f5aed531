import type * as v from "valibot";
import { checkBudget } from "../../model/budget.js";
import { checkHardware, checkPools, checkWorkload, duplicateError } from "../../model/consistency.js";
import { isDictionary } from "../../model/dictionary.js";
import { FleetfitError, type Segments, savedWarning } from "../../model/errors.js";
import {
  budgetSchema,
  nodeSchema,
  poolSchema,
  quotaSchema,
  runningSchema,
  workloadSchema,
} from "../../model/schemas.js";
import type { FleetDocument, Pool, Workload } from "../../model/types.js";
import { parse, problems } from "../../model/validate.js";
import { compact } from "../compact.js";
import type { Kind, ReadEntry } from "../format.js";
import type { Source, Spot } from "../source.js";
import { entriesOf, headSchema, isBare, kindsOf, type SectionName } from "./sections.js";
import { doubtAboutMemory } from "./tiny-memory.js";
import { restoreText } from "./typed-text.js";

export function readFleet(source: Source): FleetDocument {
  checkHeads(source, "fleet");
  const nodeIds = new Set<string>();
  const nodes = readSection(source, "nodes", nodeSchema, (node) => {
    checkHardware(node, []);
    // An entry with a count stands for ID-0, ID-1…, which createFleet checks.
    if (node.count === undefined) claim(nodeIds, "node id", node.id);
  });
  const pools = readPools(source);
  const running = readWorkloadSection(source, "running", runningSchema);
  const budgetNames = new Set<string>();
  const budgets = readSection(source, "budgets", budgetSchema, (budget) => {
    checkBudget(budget, []);
    claim(budgetNames, "budget name", budget.name, "name");
  });
  const quotas = readSection(source, "quotas", quotaSchema);
  const daemons = readSection(source, "daemons", workloadSchema);
  return { nodes, ...compact({ pools, running, budgets, quotas, daemons }) };
}

export function readWorkloads(source: Source): Workload[] {
  checkHeads(source, "workloads");
  return readWorkloadSection(source, "workloads", workloadSchema);
}

export function spotOf(source: Source, [section, index, ...rest]: Segments, entry?: ReadEntry): Spot | undefined {
  let position = 0;
  for (const { value, document, segments } of entriesOf(source, section as SectionName)) {
    // Where faulty entries were left out, this one stands further down than its index says.
    const isWanted = position >= Number(index) && (!entry || (isDictionary(value) && value.id === entry.id));
    if (isWanted) return { document, segments: [...segments, ...rest] };
    position++;
  }
  return undefined;
}

const MISSING: Record<Kind, string> = {
  fleet: 'there is no fleet here; list its machines under "nodes"',
  workloads: 'there are no workloads here; list them under "workloads"',
};

function checkHeads(source: Source, kind: Kind): void {
  let found = false;
  for (const [document, value] of source.documents.entries()) {
    if (value === null) continue;
    const head = isBare(value) ? undefined : check(source, headSchema, value, { document });
    for (const message of head?.unchecked ?? []) source.repeat(savedWarning(message));
    const isValid = isBare(value) || head !== undefined;
    found ||= !isValid || isBare(value) || kindsOf(value).includes(kind);
  }
  if (!found) source.error(new FleetfitError("missing-key", MISSING[kind]));
}

function check<T>(source: Source, schema: v.GenericSchema<T>, value: unknown, spot: Spot): T | undefined {
  const checked = source.attempt(spot, () => parse(schema, value));
  if (checked === undefined) for (const error of problems(schema, value).slice(1)) source.error(error, spot);
  return checked;
}

function readSection<T extends object>(
  source: Source,
  section: SectionName,
  schema: v.GenericSchema<T>,
  verify?: (entry: T) => void,
): T[] {
  const read: T[] = [];
  let doubt: string | undefined;
  for (const entry of entriesOf(source, section)) {
    restoreText(entry.value, source, entry.document, entry.segments);
    const checked = check(source, schema, entry.value, entry);
    if (checked === undefined) continue;
    // One warning is enough: a file that leaves out units does so throughout.
    if (doubt === undefined) {
      doubt = doubtAboutMemory(checked);
      if (doubt) source.warn("tiny-memory", doubt, { ...entry, segments: [...entry.segments, "resources", "memory"] });
    }
    source.attempt(entry, () => {
      verify?.(checked);
      read.push(checked);
    });
  }
  return read;
}

function readWorkloadSection<T extends Workload>(
  source: Source,
  section: SectionName,
  schema: v.GenericSchema<T>,
): T[] {
  const ids = new Set<string>();
  return readSection(source, section, schema, (workload) => {
    checkWorkload(workload, []);
    claim(ids, "workload id", workload.id);
  });
}

function readPools(source: Source): Pool[] {
  const pools = readSection(source, "pools", poolSchema);
  // With a pool left out, the paths of the checks across them would point at the wrong ones.
  if (pools.length < [...entriesOf(source, "pools")].length) return pools;
  try {
    checkPools(pools);
  } catch (error) {
    if (!(error instanceof FleetfitError)) throw error;
    source.error(new FleetfitError(error.code, error.problem), spotOf(source, error.segments));
  }
  return pools;
}

function claim(taken: Set<string>, what: string, id: string, key = "id"): void {
  if (taken.has(id)) throw duplicateError(what, id, [key]);
  taken.add(id);
}

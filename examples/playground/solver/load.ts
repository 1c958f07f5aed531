// Turns the editor's texts into a fleet and a plan as `fleetfit place` does, or into problems with their line numbers.
import { columnMapping } from "../../../cli/input/columns.js";
import type { InputHost } from "../../../cli/input/host.js";
import { InputSet } from "../../../cli/input/input-set.js";
import { defaultPlacedBy } from "../../../cli/input/kubernetes.js";
import { distinctErrors } from "../../../cli/output/repeats.js";
import { shellCommand } from "../../../cli/output/shell.js";
import { cel } from "../../../sdk/formats/cel/index.js";
import { inspectTogether } from "../../../sdk/formats/inspect.js";
import type { PlacedWarning } from "../../../sdk/formats/source.js";
import {
  type DrainOptions,
  type Fleet,
  FleetfitError,
  type Plan,
  type PlanOptions,
  type Warning,
  type Workload,
} from "../../../sdk/index.js";
import type { EditorFile, Question, Role } from "../project/project.js";
import { inPageWords } from "./page-words.js";
import { type FileRole, partsOf, rolesOf } from "./roles.js";

export interface FileProblem {
  severity: "error" | "warning";
  message: string;
  file?: string;
  line?: number;
  /** The warning is about something that could change the answer. */
  unchecked?: boolean;
}

export interface Solved {
  workloads: Workload[];
  /** These ran before the plan. */
  running: Workload[];
  options: Pick<PlanOptions, "policy" | "preempt">;
  before: Fleet;
  /** The plan has been carried out on this fleet. */
  fleet: Fleet;
  plan: Plan;
  planMs: number;
  /** This command gives the same plan. */
  command: string;
  hasPrices: boolean;
  placedBy: DrainOptions["placedBy"];
  /** These were given while the files were read and the plan was made. */
  warnings: Warning[];
  /** Asks a later question of these fleets or their forks, and returns what that warns of with the answer. */
  withWarnings<T>(ask: () => T): { answer: T; warnings: Warning[] };
}

export interface Loaded {
  roles: FileRole[];
  problems: FileProblem[];
  solved?: Solved;
}

interface Flags extends Pick<PlanOptions, "policy" | "preempt"> {
  fleet: string[];
  workloads: string[];
  prices?: string[];
  region?: string;
  column?: Record<string, string>;
}

function hostOf(files: readonly EditorFile[]): InputHost {
  const texts = new Map(files.map(({ name, text }) => [name, text]));
  return {
    readText: async (name) => ({ name, text: texts.get(name) as string }),
    nameOf: (name) => name,
    isSameFile: (a, b) => a === b,
  };
}

function readColumns(text = ""): Flags["column"] {
  const entries = text.split(",").filter((entry) => entry.trim() !== "");
  return entries.reduce<Flags["column"]>((columns, entry) => columnMapping(entry, columns), undefined);
}

function flagsOf(
  { settings: { policy, preempt, region } }: Question,
  roles: FileRole[],
  column: Flags["column"],
): Flags {
  const named = (part: Role): string[] =>
    roles.filter(({ role }) => partsOf(role).includes(part)).map(({ name }) => name);
  const prices = named("prices");
  const pricing = prices.length > 0 && { prices, region: region?.trim() || undefined };
  return { fleet: named("fleet"), workloads: named("workloads"), ...pricing, column, policy, preempt };
}

function commandOf({ preempt, column = {}, ...flags }: Flags): string {
  const given = Object.entries(flags).flatMap(([flag, value]) => (value?.length ? [`--${flag}`, value].flat() : []));
  const columns = Object.entries(column).flatMap((entry) => ["--column", entry.join("=")]);
  return shellCommand(["fleetfit", "place", ...given, ...columns, ...(preempt ? ["--preempt"] : [])]);
}

async function solve(
  files: readonly EditorFile[],
  flags: Flags,
  onWarning: (warning: PlacedWarning) => void,
): Promise<Solved> {
  if (flags.fleet.length === 0)
    throw new FleetfitError("missing-key", "no file is the fleet; open one, or change the role of a file");
  const warnings = new Map<string, Warning>();
  let listener = (warning: Warning): void => {
    warnings.set(warning.message, warning);
    onWarning(warning);
  };
  const inputs = new InputSet(hostOf(files), flags, { onWarning: (warning) => listener(warning) });
  const workloads = flags.workloads.length > 0 ? await inputs.workloads(flags) : [];
  const options = { policy: flags.policy, preempt: flags.preempt };
  let running: Workload[] = [];
  const fleet = await inputs.fleet(flags, (document) => {
    running = (document.running ?? []).map(({ at: _, ...workload }) => workload);
    return { policy: flags.policy };
  });
  const before = fleet.fork();
  const start = performance.now();
  const plan = inputs.locating(() => fleet.place(workloads, options));
  const planMs = performance.now() - start;
  const hasPrices = flags.prices !== undefined;
  return {
    workloads,
    running,
    options,
    before,
    fleet,
    plan,
    planMs,
    command: commandOf(flags),
    hasPrices,
    placedBy: defaultPlacedBy({ running: [...running, ...workloads] }),
    warnings: [...warnings.values()],
    withWarnings(ask) {
      const heard: Warning[] = [];
      listener = (warning) => heard.push(warning);
      const answer = ask();
      listener = () => {};
      return { answer, warnings: heard };
    },
  };
}

/** A command stops at the first error. An editor marks them all, as `fleetfit validate` does. */
function inspectAll(
  files: readonly EditorFile[],
  roles: FileRole[],
  columns: Flags["column"],
): ReturnType<typeof inspectTogether> {
  return inspectTogether(
    files.flatMap(({ name, text }, index) => {
      const { role } = roles[index];
      if (role === "unused" || role === "prices") return [];
      return { name, text, columns, cel, as: role === "both" ? undefined : role };
    }),
  );
}

function errorProblems(errors: readonly FleetfitError[]): FileProblem[] {
  return distinctErrors(errors).map(({ error: { file, line, path, problem }, remark }) => ({
    severity: "error",
    message: inPageWords(path ? `${path}: ${problem}` : problem) + remark,
    file,
    line,
  }));
}

/** A preset's workloads on the user's own fleet are a fair start, but must not pass for the user's. */
function samplesInUse(files: readonly EditorFile[], roles: readonly FileRole[]): FileProblem[] {
  const used = files.filter((_, index) => roles[index].role !== "unused");
  if (used.every(({ isSample }) => isSample)) return [];
  return used
    .filter(({ isSample, role }) => isSample && role === undefined)
    .map(({ name }) => ({
      severity: "warning",
      message: `${name} comes from the preset, and is used with your files; close it to leave it out`,
    }));
}

export async function load(question: Question): Promise<Loaded> {
  const { files, settings } = question;
  const warnings = new Map<string, FileProblem>();
  const warn = ({ message, line, unchecked }: PlacedWarning): void => {
    const file = files.find(({ name }) => message.startsWith(`${name},`) || message.startsWith(`${name}:`))?.name;
    warnings.set(message, { severity: "warning", message: inPageWords(message), file, line, unchecked });
  };
  let column: Flags["column"];
  let roles: FileRole[] | undefined;
  try {
    column = readColumns(settings.columns);
    roles = rolesOf(files, column);
    const unknown = roles.find(({ role }) => role === undefined);
    if (unknown) throw new FleetfitError("unknown-format", "choose a role for this file", { file: unknown.name });
    const solved = await solve(files, flagsOf(question, roles, column), warn);
    return { roles, problems: [...samplesInUse(files, roles), ...warnings.values()], solved };
  } catch (error) {
    if (!(error instanceof FleetfitError)) throw error;
    roles ??= rolesOf(files, column);
    const inspections = inspectAll(files, roles, column);
    for (const warning of inspections.flatMap((inspection) => inspection.warnings)) warn(warning);
    const errors = inspections.flatMap((inspection) => inspection.errors);
    if (!errors.some(({ file }) => file === error.file)) errors.unshift(error);
    return { roles, problems: [...errorProblems(errors), ...warnings.values()] };
  }
}

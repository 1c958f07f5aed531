// Turns the editor's texts into a fleet and a plan, or into problems with their line numbers.
import { Joined } from "../../../cli/input/origins.js";
import type { Kind } from "../../../sdk/formats/format.js";
import { inspect } from "../../../sdk/formats/inspect.js";
import {
  createFleet,
  type Fleet,
  type FleetDocument,
  FleetfitError,
  type Plan,
  type PolicyName,
  type Warning,
  type Workload,
} from "../../../sdk/index.js";

export interface EditorFile {
  name: string;
  text: string;
}

export interface FileProblem {
  severity: "error" | "warning";
  message: string;
  file?: string;
  line?: number;
}

export interface Solved {
  document: FleetDocument;
  workloads: Workload[];
  policy: PolicyName;
  /** The plan has been carried out on this fleet. */
  fleet: Fleet;
  plan: Plan;
  planMs: number;
}

export function kindsOf({ name, text }: EditorFile): Kind[] {
  const contents = inspect(text, { name });
  return (["fleet", "workloads"] as const).filter((kind) => contents[kind]);
}

function problemOf({ file, line, path, problem }: FleetfitError): FileProblem {
  return { severity: "error", message: path ? `${path}: ${problem}` : problem, file, line };
}

export function load(files: readonly EditorFile[], policy: PolicyName): { problems: FileProblem[]; solved?: Solved } {
  const read = files.map(({ name, text }) => ({ name, ...inspect(text, { name }) }));
  const errors = read.flatMap((file) => file.errors.map(problemOf));
  const warnings = read.flatMap(({ name: file, warnings }) =>
    warnings.map(({ message, line }): FileProblem => ({ severity: "warning", message, file, line })),
  );
  if (errors.length > 0) return { problems: [...errors, ...warnings] };

  const joined = new Joined();
  const document = joined.joinFleet(read.map((file) => [file, file.fleet]));
  const workloads = joined.joinWorkloads(read.map((file) => [file, file.workloads]));
  const found: Warning[] = [];
  try {
    const fleet = createFleet(document, { policy, onWarning: (warning) => found.push(warning) });
    const start = performance.now();
    const plan = fleet.place(workloads);
    const planMs = performance.now() - start;
    const problems = [...warnings, ...found.map(({ message }): FileProblem => ({ severity: "warning", message }))];
    return { problems, solved: { document, workloads, policy, fleet, plan, planMs } };
  } catch (error) {
    if (!(error instanceof FleetfitError)) throw error;
    return { problems: [problemOf(joined.locate(error)), ...warnings] };
  }
}

/** What went wrong, for programs. Codes are stable; messages are for people and may be reworded. */
export type ErrorCode =
  | "invalid-value"
  | "unknown-key"
  | "missing-key"
  | "duplicate-id"
  | "unknown-node"
  | "unknown-pool"
  | "unknown-intent"
  | "unknown-job"
  | "not-allowed"
  | "contradiction"
  | "limit-exceeded"
  | "unsupported-version"
  | "syntax"
  | "unknown-format"
  | "stale-plan"
  | "invalid-plan"
  | "worker-died"
  | "closed"
  | "wasm-unavailable";

/** Keys and list positions, from the top of a document down to one value. */
export type Segments = readonly (string | number)[];

export interface Place {
  segments?: Segments;
  file?: string;
  /** Counted from 1, in a file that holds several. */
  document?: number;
  line?: number;
}

/** Something that was accepted, but that the user should know about. */
export interface Warning {
  code: string;
  message: string;
  /** The input holds something that could change the answer, and that was not taken into account. */
  unchecked?: true;
  /** This lists every object that the warning is about, where the message names only the first few. */
  objects?: string[];
}

/** Gives again a warning that a saved file lists under `unchecked`. */
export function savedWarning(message: string): Warning {
  return { code: "saved-unchecked", message, unchecked: true };
}

export type WarningHandler = (warning: Warning) => void;

/** Bad input. The call that throws it has changed nothing. */
export class FleetfitError extends Error {
  // The build shortens class names, and consoles print this one.
  static {
    Object.defineProperty(FleetfitError, "name", { value: "FleetfitError" });
  }

  override readonly name = "FleetfitError";
  readonly code: ErrorCode;
  /** Where in the input, such as `workloads[2].resources.cpu`; empty when it concerns the whole. */
  readonly path: string;
  readonly segments: Segments;
  readonly file: string | undefined;
  readonly document: number | undefined;
  readonly line: number | undefined;
  /** The message without the place. */
  readonly problem: string;

  constructor(code: ErrorCode, problem: string, { segments = [], file, document, line }: Place = {}) {
    super(withPlace(problem, { segments, file, document, line }));
    this.code = code;
    this.path = formatPath(segments);
    this.segments = segments;
    this.file = file;
    this.document = document;
    this.line = line;
    this.problem = problem;
  }
}

/** The same error, with more known about where it is. */
export function relocate(error: FleetfitError, place: Place): FleetfitError {
  const { code, problem, segments, file, document, line } = error;
  return new FleetfitError(code, problem, { segments, file, document, line, ...place });
}

/** A message that starts with where it applies. */
export function withPlace(problem: string, { segments = [], file, document, line }: Place): string {
  const source = [file, document && `document ${document}`, line && `line ${line}`].filter(Boolean).join(", ");
  return [source, formatPath(segments), problem].filter(Boolean).join(": ");
}

export function formatPath(segments: Segments): string {
  const steps = segments.map((step) => {
    if (typeof step === "number") return `[${step}]`;
    return /^[\w/-]{1,80}$/.test(step) ? `.${step}` : `[${show(step)}]`;
  });
  return steps.join("").replace(/^\./, "");
}

const LONGEST_QUOTE = 80;

/** A user's value as a message quotes it: short, on one line, with control characters escaped. */
export function show(value: unknown): string {
  if (Array.isArray(value)) return "a list";
  if (typeof value === "function") return "a function";
  if (typeof value === "object" && value !== null) return "a map";
  if (typeof value !== "string") return String(value);
  const cut = value.length > LONGEST_QUOTE ? `${value.slice(0, LONGEST_QUOTE)}…` : value;
  return JSON.stringify(cut).replace(/[\u007f-\u009f]/g, (control) => `\\u00${control.charCodeAt(0).toString(16)}`);
}

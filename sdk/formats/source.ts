import { FleetfitError, type Place, relocate, type Segments, show, type Warning, withPlace } from "../model/errors.js";
import { checkLimit, LIMITS } from "../model/limits.js";
import type { DeviceSelectors } from "./device-selectors.js";
import { parseDocuments } from "./text/documents.js";
import { descend, lineFinder, type Parsed } from "./text/outline.js";

/** A place in a source: a path in one of its `documents`, or a line. */
export interface Spot {
  /** This is an index into `Source.documents`. */
  document?: number;
  segments?: Segments;
  line?: number;
}

export interface PlacedWarning extends Warning {
  line?: number;
}

/** A key that a map repeats is either an error, or is read as its last value, with a warning. */
export type RepeatedKeyRule = "refuse" | "keep-last";

export interface Listeners {
  /** Without it, the first error is thrown. With it, reading goes on wherever it can. */
  onError?: (error: FleetfitError) => void;
  onWarning?: (warning: PlacedWarning) => void;
}

/** One input as every reader sees it: its text, its documents, and where to report what is wrong with it. */
export class Source {
  /** The text has no byte-order mark. */
  readonly text: string;
  readonly name: string | undefined;
  /** These are the files of one run that have this format, this one included. One may define what another names. */
  companions: readonly Source[] = [this];
  /** A Kubernetes object that names no namespace is in this one. */
  namespace: string | undefined;
  /** This evaluates the device selectors of this file and of its companions. */
  cel: DeviceSelectors | undefined;
  /** In a table, a column with one of these titles is read as if it had the title that it maps to. */
  columns: Readonly<Record<string, string>> | undefined;
  readonly uncheckedMessages = new Set<string>();
  readonly #listeners: Listeners;
  #lineAt: (offset: number) => number;
  #parsed: Parsed | undefined;
  #repeatedKeyRule: RepeatedKeyRule | undefined;

  constructor(text: string, name?: string, listeners: Listeners = {}) {
    this.text = text.startsWith("\uFEFF") ? text.slice(1) : text;
    this.name = name;
    this.#listeners = listeners;
    this.#lineAt = lineFinder(this.text);
  }

  /** Throws unless there is something to read. */
  checkText(): void {
    checkLimit(this.text.length, LIMITS.fileBytes, "bytes in one file");
    if (!/\S/.test(this.text)) throw new FleetfitError("syntax", "the input is empty; give it nodes or workloads");
    // biome-ignore lint/suspicious/noControlCharactersInRegex: they are what tells binary data from text
    if (/[\0-\x08\x0e-\x19]/.test(this.text.slice(0, 4096))) {
      const problem = "the input is binary or UTF-16, not UTF-8 text; save it as YAML, JSON or CSV in UTF-8";
      throw new FleetfitError("syntax", problem);
    }
  }

  /** The text as JSON or YAML, parsed on first use. An empty document is null. */
  get documents(): readonly unknown[] {
    if (this.#parsed) return this.#parsed.documents;
    this.#parsed = parseDocuments(this.text);
    if (this.#parsed.reindented !== undefined) this.#lineAt = lineFinder(this.#parsed.reindented);
    this.#reportRepeatedKeys();
    return this.#parsed.documents;
  }

  /** The rule depends on the format, and telling the format may already have parsed the text. */
  judgeRepeatedKeys(rule: RepeatedKeyRule): void {
    this.#repeatedKeyRule = rule;
    this.#reportRepeatedKeys();
  }

  #reportRepeatedKeys(): void {
    if (!this.#parsed || !this.#repeatedKeyRule) return;
    for (const { document, segments, offset } of this.#parsed.repeatedKeys) {
      const spot = { document, segments, line: this.#lineAt(offset) };
      const problem = `duplicate key ${show(segments.at(-1))}`;
      if (this.#repeatedKeyRule === "keep-last") this.warn("repeated-key", `${problem}; the last value is read`, spot);
      else this.error(new FleetfitError("syntax", `${problem}; keep one of the two`), spot);
    }
  }

  /** It is true where the caller lists every error, as `validate` does, so that none should be worked around. */
  get listsEveryError(): boolean {
    return this.#listeners.onError !== undefined;
  }

  /** It is true if any number is typed otherwise than JavaScript would print it. */
  get hasRespeltNumbers(): boolean {
    return (this.#parsed?.respelt.size ?? 0) > 0;
  }

  /** Returns a number as it was typed, for where it stands for text: `007`, `1.10`. */
  spelling(value: number, document: number, segments: Segments): string {
    if (!this.#parsed?.respelt.has(value)) return String(value);
    return descend(this.#parsed.outline(document), segments).spelling ?? String(value);
  }

  /** Reports an error whose own path starts at `spot`. Returns only when every error is wanted. */
  error(error: FleetfitError, spot: Spot = {}): void {
    const placed = this.locate(error, spot);
    if (!this.#listeners.onError) throw placed;
    this.#listeners.onError(placed);
  }

  /** Runs one step of reading, and reports a FleetfitError that it throws as `error` does. */
  attempt<T>(spot: Spot, step: () => T): T | undefined {
    try {
      return step();
    } catch (error) {
      if (!(error instanceof FleetfitError)) throw error;
      this.error(error, spot);
      return undefined;
    }
  }

  /** Reports something that the user should know, but that cannot make the answer wrong. */
  warn(code: string, problem: string, spot: Spot = {}): void {
    this.report({ code, message: problem }, spot);
  }

  /** Reports something that could change the answer, and that is not taken into account. */
  unchecked(code: string, problem: string, spot: Spot = {}): void {
    this.report({ code, message: problem, unchecked: true }, spot);
  }

  /** Passes on a warning whose message names its file already. */
  repeat(warning: PlacedWarning): void {
    if (warning.unchecked) this.uncheckedMessages.add(warning.message);
    this.#listeners.onWarning?.(warning);
  }

  /** Passes a warning on, with its file and line. */
  report(warning: Warning, spot: Spot = {}): void {
    if (!this.#listeners.onWarning && !warning.unchecked) return;
    const place = this.#place(spot);
    const message = withPlace(warning.message, place);
    this.repeat({ ...warning, message, ...(place.line && { line: place.line }) });
  }

  /** The error with this source's name and its line. One that already has a line keeps its place. */
  locate(error: FleetfitError, spot: Spot = {}): FleetfitError {
    if (error.line !== undefined) return relocate(error, { file: this.name });
    return relocate(error, this.#place({ ...spot, segments: [...(spot.segments ?? []), ...error.segments] }));
  }

  #place({ document, segments = [], line }: Spot): Place {
    if (document === undefined || !this.#parsed) return { file: this.name, segments, line };
    return {
      file: this.name,
      document: this.#parsed.documents.length > 1 ? document + 1 : undefined,
      segments,
      line: line ?? (this.#lineAt(descend(this.#parsed.outline(document), segments).offset) || undefined),
    };
  }
}

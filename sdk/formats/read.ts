import * as v from "valibot";
import { FleetfitError, show, type WarningHandler } from "../model/errors.js";
import { warningHandlerSchema } from "../model/options.js";
import { choice, decimal, dictionary, fields, name as nameSchema, text as textSchema } from "../model/schema-parts.js";
import type { FleetDocument, Workload } from "../model/types.js";
import { parse } from "../model/validate.js";
import type { DeviceSelectors } from "./device-selectors.js";
import type { Contents, Format, Kind, Question, ReadEntry, ReadSettings } from "./format.js";
import { FORMAT_NAMES, FORMATS, type FormatName, formatNamed } from "./list.js";
import { type Listeners, Source } from "./source.js";
import { isKnownTitle } from "./table/titles.js";

export interface ReadOptions extends ReadSettings {
  /** The file's name, for messages. It is also the id of a needs token's workload. */
  name?: string;
  /** Default: told from the content. */
  format?: FormatName;
  /** Kubernetes objects that name no namespace are in this one. Default: `default`. */
  namespace?: string;
  /** The `cel` of `fleetfit/formats/cel`. Without it, the selectors of Kubernetes' resource claims are unchecked. */
  cel?: DeviceSelectors;
  /** This maps a table's own titles to ours, as in `{ cpu_num: "cpu", mem_size: "memory_gib" }`. */
  columns?: Record<string, string>;
  onWarning?: WarningHandler;
}

const factor = v.optional(decimal(1));
const readOptionsSchema = fields({
  name: v.optional(textSchema),
  format: v.optional(choice(FORMAT_NAMES)),
  namespace: v.optional(nameSchema),
  cel: v.optional(
    v.custom<DeviceSelectors>((value) => typeof value === "function", 'the cel of "fleetfit/formats/cel"'),
  ),
  columns: v.optional(dictionary(v.pipe(textSchema, v.check(isKnownTitle, "a title that a table may have")))),
  onWarning: v.optional(warningHandlerSchema),
  headroom: v.optional(fields({ cpu: factor, memory: factor })),
});

/** A text whose format is known. */
export class Input {
  readonly #source: Source;
  readonly #format: Format<FormatName>;
  readonly #settings: ReadSettings;

  constructor(text: string, options: ReadOptions = {}, listeners?: Listeners) {
    const { name, format, namespace, cel, columns, onWarning, ...settings } = parse(readOptionsSchema, options, [
      "options",
    ]);
    if (typeof text !== "string") {
      throw new FleetfitError("invalid-value", `${show(text)} is not text; decode the file first`, { file: name });
    }
    const source = new Source(text, name, listeners ?? { onWarning });
    source.namespace = namespace;
    source.cel = cel;
    source.columns = columns;
    this.#source = source;
    this.#settings = settings;
    this.#format = this.#named(() => {
      source.checkText();
      const found = format ? formatNamed(format) : FORMATS.find((candidate) => candidate.recognizes(source));
      if (found) return found;
      const problem = `this is in none of the formats that fleetfit reads (${FORMAT_NAMES.join(", ")})`;
      throw new FleetfitError("unknown-format", `${problem}; it starts with ${show(source.text.trimStart())}`);
    });
    source.judgeRepeatedKeys(this.#format.repeatedKeys ?? "refuse");
  }

  /** Lets each of the inputs see the others of its format. */
  static acquaint(inputs: readonly Input[]): void {
    for (const input of inputs) {
      const alike = inputs.filter((other) => other.format === input.format);
      input.#source.companions = alike.map((other) => other.#source);
    }
  }

  /** These messages say what was not checked in the parts that have been read. */
  get unchecked(): string[] {
    return [...this.#source.uncheckedMessages];
  }

  get format(): FormatName {
    return this.#format.name;
  }

  /** Returns what the text is read as when the caller does not say. */
  holds(): readonly Kind[] {
    return this.#named(() => this.#format.holds(this.#source));
  }

  fleet(question: Question = {}): FleetDocument {
    return this.#named(() => this.#format.readFleet?.(this.#source, question) ?? this.#refuse("a fleet"));
  }

  workloads(question: Question = {}): Workload[] {
    const settings = { ...this.#settings, ...question };
    return this.#named(() => this.#format.readWorkloads?.(this.#source, settings) ?? this.#refuse("workloads"));
  }

  contents(kinds: readonly Kind[]): Contents {
    return {
      ...(kinds.includes("fleet") && { fleet: this.fleet() }),
      ...(kinds.includes("workloads") && { workloads: this.workloads() }),
    };
  }

  /** Gives the file, and the line where it is known, to an error that the solver found in this entry of what was read. */
  locate(error: FleetfitError, entry?: ReadEntry): FleetfitError {
    const spot = this.#format.spotOf?.(this.#source, error.segments, entry);
    return this.#source.locate(spot ? new FleetfitError(error.code, error.problem) : error, spot);
  }

  #refuse(what: string): never {
    throw new FleetfitError("unknown-format", `the format ${show(this.format)} cannot describe ${what}`);
  }

  #named<T>(step: () => T): T {
    try {
      return step();
    } catch (error) {
      throw error instanceof FleetfitError ? this.#source.locate(error) : error;
    }
  }
}

/** Reads a fleet document from text in any format. Throws a FleetfitError at the first problem. */
export function readFleet(text: string, options?: ReadOptions): FleetDocument {
  return new Input(text, options).fleet();
}

/** The workloads of a text in any format. Throws a FleetfitError at the first problem. */
export function readWorkloads(text: string, options?: ReadOptions): Workload[] {
  return new Input(text, options).workloads();
}

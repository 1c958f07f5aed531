import { isDictionary, own } from "../../model/dictionary.js";
import { type ErrorCode, FleetfitError, type Segments, show } from "../../model/errors.js";
import type { Source } from "../source.js";

/** Wraps a value of a manifest with its location. Manifests come in many shapes, so asking for an absent key is safe. */
export class ManifestValue {
  readonly #source: Source;
  readonly document: number;
  readonly segments: Segments;
  readonly value: unknown;

  constructor(source: Source, document: number, segments: Segments, value: unknown) {
    this.#source = source;
    this.document = document;
    this.segments = segments;
    this.value = value;
  }

  get isPresent(): boolean {
    return this.value !== undefined && this.value !== null;
  }

  get(key: string): ManifestValue {
    return this.#child(key, isDictionary(this.value) ? own(this.value, key) : undefined);
  }

  entries(): [key: string, part: ManifestValue][] {
    return isDictionary(this.value) ? Object.keys(this.value).map((key) => [key, this.get(key)]) : [];
  }

  /** Returns the items of a list, without nulls. A single value counts as a list of one. */
  items(): ManifestValue[] {
    const items = Array.isArray(this.value) ? this.value.map((item, index) => this.#child(index, item)) : [this];
    return items.filter(({ isPresent }) => isPresent);
  }

  /** Returns a scalar as it was typed. */
  text(): string | undefined {
    if (typeof this.value === "number") return this.#source.spelling(this.value, this.document, this.segments);
    return this.isPresent && typeof this.value !== "object" ? String(this.value) : undefined;
  }

  /** Reports a value that is not a map, and warns of keys other than the `known`. */
  expectKeys(known: readonly string[], problem: string): void {
    if (this.isPresent && !isDictionary(this.value)) {
      this.error("invalid-value", `${show(this.value)} is not a map; use keys such as ${known.slice(0, 3).join(", ")}`);
    }
    for (const [key, part] of this.entries()) {
      if (part.isPresent && !known.includes(key)) part.unchecked("not-honoured", problem);
    }
  }

  error(code: ErrorCode, problem: string): void {
    this.#source.error(new FleetfitError(code, problem), this);
  }

  warn(code: string, problem: string): void {
    this.#source.warn(code, problem, this);
  }

  unchecked(code: string, problem: string): void {
    this.#source.unchecked(code, problem, this);
  }

  #child(step: string | number, value: unknown): ManifestValue {
    return new ManifestValue(this.#source, this.document, [...this.segments, step], value);
  }
}

// The reader gives one warning for each cause, however many objects it touches.
import { show } from "../../model/errors.js";
import type { Source } from "../source.js";

export interface Cause {
  code: string;
  text: string;
  /** This says what the named objects are, such as `workload` or `pod`. */
  noun: string;
  isUnchecked: boolean;
}

/** Declares something that could change the answer, and that is not taken into account. */
export function unchecked(code: string, text: string, noun = "workload"): Cause {
  return { code, text, noun, isUnchecked: true };
}

/** Declares something that is honoured, but that may surprise. */
export function notice(code: string, text: string, noun = "workload"): Cause {
  return { code, text, noun, isUnchecked: false };
}

/** Counts the names and shows the first two, as in `3 workloads ("a", "b", …)`. */
export function tally(names: readonly string[], noun: string): string {
  const examples = [...names.slice(0, 2).map(show), ...(names.length > 2 ? ["…"] : [])];
  return `${names.length} ${noun}${names.length === 1 ? "" : "s"} (${examples.join(", ")})`;
}

function messageOf({ text, noun }: Cause, objects: readonly string[]): string {
  return `${text}; this touches ${tally(objects, noun)}`;
}

export class Warnings {
  /** Causes are told apart by their text, so a cause may be made on the spot to name a kind or a field. */
  readonly #byText = new Map<string, { cause: Cause; objects: Set<string> }>();
  #forSaving: Warnings | undefined;
  readonly #topic: string;

  /** Each warning's code starts with the topic. */
  constructor(topic = "kubernetes") {
    this.#topic = topic;
  }

  add(cause: Cause, object: string): void {
    const entry = this.#byText.get(cause.text);
    if (entry) entry.objects.add(object);
    else this.#byText.set(cause.text, { cause, objects: new Set([object]) });
  }

  /** Notes a cause that this run honours, but that a fleet saved from it cannot. */
  addForSaving(cause: Cause, object: string): void {
    this.#forSaving ??= new Warnings();
    this.#forSaving.add(cause, object);
  }

  report(source: Source): void {
    for (const { cause, objects } of this.#forSaving ? this.#forSaving.#byText.values() : [])
      source.uncheckedMessages.add(messageOf(cause, [...objects]));
    for (const { cause, objects: names } of this.#byText.values()) {
      const objects = [...names];
      const message = messageOf(cause, objects);
      source.report({
        code: `${this.#topic}-${cause.code}`,
        message,
        ...(cause.isUnchecked && { unchecked: true }),
        objects,
      });
    }
  }
}

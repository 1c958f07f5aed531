// The parts of the writer share these: the losses to report, and the objects that pods refer to.
import type { Warn } from "../../format.js";
import { SYSTEM_PRIORITIES } from "../priorities.js";
import { tally } from "../warnings.js";

/** Notes something of one node or workload that Kubernetes cannot hold. */
export type Lose = (what: string) => void;

const HIGHEST_USER_PRIORITY = 1_000_000_000;
const LOWEST_PRIORITY = -(2 ** 31);

export class Output {
  readonly #losses = new Map<string, { what: string; noun: string; ids: Set<string> }>();
  readonly #referredTo = new Map<string, object>();
  readonly #podCounts = new Map<string, number>();

  lose(what: string, id: string, noun: string): void {
    const key = `${noun} ${what}`;
    const loss = this.#losses.get(key) ?? { what, noun, ids: new Set<string>() };
    loss.ids.add(id);
    this.#losses.set(key, loss);
  }

  report(warn: Warn): void {
    for (const { what, noun, ids } of this.#losses.values()) {
      warn("not-written", `kubernetes cannot hold ${what}; this touches ${tally([...ids], noun)}`);
    }
  }

  /** The name of a class with this priority. */
  priorityClass(value: number, lose: Lose): string | undefined {
    for (const [name, priority] of SYSTEM_PRIORITIES) if (priority === value) return name;
    if (value > HIGHEST_USER_PRIORITY || value < LOWEST_PRIORITY) {
      lose("a priority above 1,000,000,000 or below −2^31");
      return undefined;
    }
    const name = `priority-${String(value).replace("-", "minus-")}`;
    this.#referredTo.set(name, {
      apiVersion: "scheduling.k8s.io/v1",
      kind: "PriorityClass",
      metadata: { name },
      value,
    });
    return name;
  }

  namespace(name: string, labels: Record<string, string>): void {
    this.#referredTo.set(`/${name}`, { apiVersion: "v1", kind: "Namespace", metadata: { name, labels } });
  }

  /** Counts from 0 for each name. */
  nextPod(name: string): number {
    const number = this.#podCounts.get(name) ?? 0;
    this.#podCounts.set(name, number + 1);
    return number;
  }

  referredTo(): object[] {
    return [...this.#referredTo.values()];
  }
}

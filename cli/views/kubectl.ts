// Writes plans as a script of kubectl commands, for a person to read and then run. fleetfit itself never runs them.
import { UNSCHEDULABLE } from "../../sdk/formats/kubernetes/taints.js";
import type { Plan, Provision, Unplaced } from "../../sdk/model/results.js";
import type { RollingDrain } from "../../sdk/model/rolling-drain.js";
import type { NodeSpec } from "../../sdk/model/types.js";
import { mainReason } from "../output/reason-words.js";
import { shellCommand, shellComment } from "../output/shell.js";

/** Every plan leaves the pods of DaemonSets where they are, and lets a moved pod lose its scratch space. */
const DRAIN = ["drain", "--ignore-daemonsets", "--delete-emptydir-data"];

/** The script cannot know what a new node will be called, so it finds the node by this label. */
const NEW_NODE_LABEL = "fleetfit/node";

/** Without a terminal this fails, and so the script stops where a person is needed. */
const PAUSE = `pause() { printf '%s Then press Enter. ' "$1"; read -r _ </dev/tty; }`;

export interface ScriptTarget {
  /** This is the context that `--cluster` named. */
  readonly context?: string;
  readonly nodes: readonly NodeSpec[];
}

function* heldComments(unplaced: readonly Unplaced[]): Generator<string> {
  for (const { name, workload, from, reasons } of unplaced)
    yield shellComment(`${from} is not drained, because of ${name ?? workload}: ${mainReason(reasons)}.`);
}

class Script {
  readonly #context: readonly string[];
  /** A cluster's own cordon is a taint in the model, which no plan lifts. So the script must not lift it either. */
  readonly #cordonedBefore: ReadonlySet<string>;
  /** This maps each node that the script adds and later removes to the value of its label. */
  readonly #temporary = new Map<string, string>();

  constructor({ context, nodes }: ScriptTarget) {
    this.#context = context === undefined ? [] : ["--context", context];
    const cordoned = nodes.filter(({ taints }) => taints?.some(({ key }) => key === UNSCHEDULABLE));
    this.#cordonedBefore = new Set(cordoned.map(({ id }) => id));
  }

  /**
   * `kubectl drain` would evict a pod that has nowhere to go, so a node that keeps one is not drained. A node counts in
   * a spread until it is deleted, so each is deleted as soon as it is empty.
   */
  *steps({ uncordons = [], cordons = [], removals = [], provisions, moves, unplaced }: Plan): Generator<string> {
    const reopened = uncordons.filter((node) => !this.#cordonedBefore.has(node));
    yield* this.#kubectl(["uncordon"], reopened);
    for (const provision of provisions) yield this.#addNode(provision);
    const closed = new Set([...cordons, ...removals]);
    yield* this.#kubectl(["cordon"], [...closed]);
    yield* heldComments(unplaced);

    const kept = new Set(unplaced.map(({ from }) => from));
    const removed = new Set(removals);
    // The nodes go in the order of their first moves, since one move may need another.
    for (const node of new Set([...moves.map(({ from }) => from), ...closed])) {
      if (kept.has(node) || !closed.has(node)) continue;
      yield* this.#kubectl(DRAIN, [node]);
      if (removed.has(node)) yield* this.#kubectl(["delete", "node"], [node]);
    }
    for (const { name, workload, from } of moves) {
      if (!closed.has(from)) yield shellCommand(["pause", `Evict ${name ?? workload} from ${from}.`]);
    }
  }

  *rollingSteps({ waves, blocked, finish }: RollingDrain): Generator<string> {
    for (const [index, node] of (finish.removals ?? []).entries()) this.#temporary.set(node, `surge-${index}`);
    yield* heldComments(blocked.flatMap(({ unplaced }) => unplaced));
    for (const [index, { nodes, plan }] of waves.entries()) {
      yield "";
      yield shellComment(`Wave ${index + 1} of ${waves.length}`);
      yield* this.steps(plan);
      yield shellCommand(["pause", `Service ${nodes.join(", ")}, and see that the evicted pods are Ready.`]);
    }
    yield "";
    yield shellComment("Finish");
    yield* this.steps(finish);
  }

  #addNode({ node, instanceType, launchMode, zone }: Provision): string {
    const kind = launchMode === "spot" ? "spot node" : "node";
    const where = zone === undefined ? "" : ` in ${zone}`;
    const label = this.#temporary.has(node) ? ` with the label ${this.#selectorOf(node)}` : "";
    return shellCommand([
      "pause",
      `Add a ${kind} of the type ${instanceType}${where}${label}, and see that it is Ready.`,
    ]);
  }

  #selectorOf(node: string): string {
    return `${NEW_NODE_LABEL}=${this.#temporary.get(node)}`;
  }

  *#kubectl(command: readonly string[], nodes: readonly string[]): Generator<string> {
    const start = ["kubectl", ...this.#context, ...command];
    const named = nodes.filter((node) => !this.#temporary.has(node));
    // The `--` keeps a name that starts with a hyphen from being read as a flag.
    const separator = named.some((node) => node.startsWith("-")) ? ["--"] : [];
    if (named.length > 0) yield shellCommand([...start, ...separator, ...named]);
    for (const node of nodes)
      if (this.#temporary.has(node)) yield shellCommand([...start, "--selector", this.#selectorOf(node)]);
  }
}

/** Returns the lines that carry out a plan or a rolling drain. */
export function kubectlSteps(answer: Plan | RollingDrain, target: ScriptTarget): string[] {
  const script = new Script(target);
  const steps = [...("waves" in answer ? script.rollingSteps(answer) : script.steps(answer))];
  return steps.some((line) => line.startsWith("pause ")) ? [PAUSE, ...steps] : steps;
}

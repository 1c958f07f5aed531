// Plays drains through as a cluster might carry them out. Each rehearsal has its own copy of the fleet, since a drain
// starts from where the one before it left the replicas.
import type { Binding } from "../../inventory/binding.js";
import type { Inventory } from "../../inventory/inventory.js";
import { seededRandom } from "../../model/hash.js";
import type { Provision, Unplaced } from "../../model/results.js";
import { EvaluationContext } from "../evaluation-context.js";
import { PlanBuilder } from "../plan-builder.js";
import { createSolverState, type SolverState } from "../solver-state.js";
import { countRehearsals, rehearsalAt } from "./cluster-scheduler.js";
import { AffinityDependents } from "./dependents.js";
import { Evacuation } from "./evacuation.js";
import { cordon, uncordon } from "./node-steps.js";
import { StepChecker } from "./step-checker.js";

interface Copy {
  readonly evaluation: EvaluationContext;
  readonly dependents: AffinityDependents;
}

const slotsOfIds = ({ nodes }: Inventory, ids: readonly string[]): number[] =>
  ids.map((id) => nodes.slotOf(id) as number);

const keyOf = (nodes: readonly string[], provisions: readonly Provision[]): string =>
  JSON.stringify([nodes.toSorted(), provisions]);

export class RehearsedFleets {
  private readonly copies: Copy[];
  /** This seeds the rehearsals, so that `drain` repeats the choices with which `strandedBy` found room. */
  private drainsDone = 0;
  /** A wave is asked about when it is chosen and when it is planned, so the answers are kept until the next drain. */
  private readonly verdicts = new Map<string, Unplaced[]>();
  /** The copies are left as the last rehearsal left them. If that one found room in all, this is its key. */
  private playedOut: string | undefined;

  constructor({ inventory, settings }: SolverState) {
    let replicas = 0;
    inventory.forEachNode((slot) => {
      replicas += inventory.nodes.bindings(slot).filter(({ definition }) => !definition.perNode).length;
    });
    this.copies = Array.from({ length: countRehearsals(replicas) }, () => {
      const solver = createSolverState(inventory.clone(), settings);
      const options = { options: { policy: "spread" }, provisions: false, movePurpose: "requested" } as const;
      solver.inventory.begin();
      return { evaluation: new EvaluationContext(solver, options), dependents: new AffinityDependents(solver, "none") };
    });
  }

  /** Returns the replicas that cannot leave the nodes in the first rehearsal that has any. */
  strandedBy(nodes: readonly string[], provisions: readonly Provision[] = []): Unplaced[] {
    const key = keyOf(nodes, provisions);
    let stranded = this.verdicts.get(key);
    if (stranded) return stranded;
    stranded = [];
    for (let run = 0; run < this.copies.length && stranded.length === 0; run++)
      stranded = this.evacuate(run, nodes, provisions);
    this.playedOut = stranded.length === 0 ? key : undefined;
    this.verdicts.set(key, stranded);
    return stranded;
  }

  /** In every copy, this adds the provisions, drains the nodes, and then reopens those in `reopened`. */
  drain(nodes: readonly string[], provisions: readonly Provision[], reopened: readonly string[]): void {
    const isPlayedOut = this.playedOut === keyOf(nodes, provisions);
    for (const [run, { evaluation }] of this.copies.entries()) {
      const { inventory } = evaluation.solver;
      if (!isPlayedOut) this.evacuate(run, nodes, provisions);
      uncordon(inventory, slotsOfIds(inventory, reopened));
      inventory.commit();
      inventory.begin();
    }
    this.drainsDone++;
    this.verdicts.clear();
    this.playedOut = undefined;
  }

  /** Starts from the state in which the last `drain` left the copy. */
  private evacuate(run: number, nodes: readonly string[], provisions: readonly Provision[]): Unplaced[] {
    const { evaluation, dependents } = this.copies[run];
    const builder = new PlanBuilder(evaluation);
    const { inventory } = builder;
    inventory.rollback(0);
    const sizeOf = ({ demand }: Binding): number => inventory.totals.bulkOf(demand);
    const { order, guide } = rehearsalAt(run, sizeOf, seededRandom(this.drainsDone * this.copies.length + run));
    evaluation.guide = guide;
    const checker = new StepChecker(builder, provisions);
    while (checker.hasProvisionsLeft) checker.provisionNext();
    const slots = slotsOfIds(inventory, nodes);
    cordon(inventory, slots);
    const evacuation = new Evacuation(builder, slots, dependents);
    evacuation.remaining = [...order(evacuation.remaining)];
    evacuation.moveAll();
    if (evacuation.remaining.length > 0) evacuation.finish();
    return builder.unplaced;
  }
}

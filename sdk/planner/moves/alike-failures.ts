import type { Binding } from "../../inventory/binding.js";
import { has } from "../../inventory/mask.js";
import type { Definition } from "../../model/definition.js";
import type { ReasonCount } from "../../model/results.js";
import { departureKey } from "../../rules/index.js";
import { Request } from "../decision/request.js";
import type { EvaluationContext } from "../evaluation-context.js";

/**
 * Remembers the last replica that found no place in one pass of moves. The next replica of its workload would fail for
 * the same reasons, if nothing has changed and no rule can tell their present nodes apart.
 */
export class AlikeFailures {
  private readonly evaluation: EvaluationContext;
  private last: { readonly task: Binding; readonly mark: number; readonly reasons: ReasonCount[] } | undefined;
  private request: Request | undefined;
  private lastKey: string | undefined;

  constructor(evaluation: EvaluationContext) {
    this.evaluation = evaluation;
  }

  /** The caller must have undone the attempt. */
  note(task: Binding, reasons: ReasonCount[]): void {
    const mark = this.evaluation.solver.inventory.mark();
    this.last = areInterchangeable(task.definition) ? { task, mark, reasons } : undefined;
    this.request = undefined;
  }

  /** Returns why the replica of this task would find no place, or undefined if that is not known. */
  reasonsFor({ definition, replica, slot }: Binding): ReasonCount[] | undefined {
    const { last, evaluation } = this;
    if (last?.task.definition !== definition || last.mark !== evaluation.solver.inventory.mark()) return undefined;
    if (!this.request) {
      this.request = new Request(evaluation, definition, replica, definition.parts[0]);
      this.lastKey = keyAt(this.request, last.task.slot);
    }
    return this.lastKey !== undefined && keyAt(this.request, slot) === this.lastKey ? last.reasons : undefined;
  }
}

function areInterchangeable({ parts, spec, gangLabels }: Definition): boolean {
  return parts.length === 1 && !spec.volumes && gangLabels.length === 0;
}

function keyAt(request: Request, slot: number): string | undefined {
  const { suitable } = request;
  return has(suitable, slot) ? undefined : departureKey(request, slot, suitable);
}

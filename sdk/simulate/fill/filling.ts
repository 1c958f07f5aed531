import { Definition } from "../../model/definition.js";
import { findPlace } from "../../planner/decision/cascade.js";
import { Request } from "../../planner/decision/request.js";
import { placeReplica } from "../../planner/declare/add-replicas.js";
import { declare } from "../../planner/declare/declare.js";
import type { EvaluationContext } from "../../planner/evaluation-context.js";
import { PlanBuilder } from "../../planner/plan-builder.js";
import type { Trace } from "./trace.js";

/** A fleet that rows arrive at. They never leave, and one that fits nowhere is dropped. */
export class Filling {
  /** Replicas. */
  placed = 0;
  unplaced = 0;
  private readonly evaluation: EvaluationContext;
  private readonly trace: Trace;
  private readonly builder: PlanBuilder;
  /** By source: how many of its rows were placed. A copy is the workload's next replica, or another gang. */
  private readonly copies: Int32Array;
  /** By source. The fleet only fills, so what found no place once never will. */
  private readonly shutOut: Uint8Array;

  constructor(evaluation: EvaluationContext, trace: Trace) {
    this.evaluation = evaluation;
    this.trace = trace;
    this.builder = new PlanBuilder(evaluation);
    this.copies = new Int32Array(trace.sources.length);
    this.shutOut = new Uint8Array(trace.sources.length);
    for (const definition of trace.everywhere) this.transact((builder) => declare(builder, definition));
  }

  arrive(index: number): void {
    const { definition, size, isSingle } = this.trace.sources[index];
    const copy = this.copies[index];
    const placed = isSingle ? this.placeAlone(definition, copy, index) : this.placeInFull(definition, copy);
    if (placed > 0) this.copies[index]++;
    this.placed += placed;
    this.unplaced += size - placed;
  }

  /** The planner's decision, without the record of it and without the reasons for a refusal. */
  private placeAlone(definition: Definition, replica: number, source: number): number {
    if (this.shutOut[source]) return 0;
    const request = new Request(this.evaluation, definition, replica, definition.parts[0]);
    const slot = findPlace(request);
    if (slot < 0) {
      if (request.isPlain) this.shutOut[source] = 1;
      return 0;
    }
    for (const binding of this.builder.prepare(request, slot)) request.inventory.bind(binding);
    return 1;
  }

  private placeInFull(definition: Definition, copy: number): number {
    const { spec, id } = definition;
    return this.transact((builder) => {
      if (spec.gang) declare(builder, copy === 0 ? definition : new Definition(spec, `\0${copy} ${id}`));
      else placeReplica(builder, definition, copy);
    });
  }

  /** Searches need a journal to take steps back. Returns the replicas placed. */
  private transact(work: (builder: PlanBuilder) => void): number {
    const builder = new PlanBuilder(this.evaluation, true);
    builder.inventory.begin();
    work(builder);
    builder.inventory.commit();
    return builder.placed;
  }
}

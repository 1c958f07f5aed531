import type { Filler } from "../../handle/index.js";
import { Definition } from "../../model/definition.js";
import type { Trace } from "./trace.js";

/** Places the rows of a trace as they arrive. They never leave, and one that fits nowhere is dropped. */
export class Arrivals {
  /** These two count replicas. */
  placed = 0;
  unplaced = 0;
  private readonly filler: Filler;
  private readonly trace: Trace;
  /** This counts the placed rows of each class. The next row is the workload's next replica, or another gang. */
  private readonly copies: Int32Array;
  /** This marks the classes that will never fit again, since the fleet only fills. */
  private readonly neverFits: Uint8Array;

  constructor(filler: Filler, trace: Trace) {
    this.filler = filler;
    this.trace = trace;
    this.copies = new Int32Array(trace.classes.length);
    this.neverFits = new Uint8Array(trace.classes.length);
    for (const definition of trace.perNodeWorkloads) filler.placeWorkload(definition);
  }

  /** `index` is a position in the trace's `classes`. */
  arrive(index: number): void {
    const placed = this.place(index);
    if (placed > 0) this.copies[index]++;
    this.placed += placed;
    this.unplaced += this.trace.classes[index].size - placed;
  }

  /** Returns the number of replicas placed. */
  private place(index: number): number {
    if (this.neverFits[index]) return 0;
    const { definition, isSingle } = this.trace.classes[index];
    const copy = this.copies[index];
    if (isSingle) {
      const result = this.filler.bind(definition, copy);
      if (result === "refused-for-good") this.neverFits[index] = 1;
      return result === "bound" ? 1 : 0;
    }
    const { spec, id } = definition;
    if (!spec.gang) return this.filler.placeReplica(definition, copy);
    return this.filler.placeWorkload(copy === 0 ? definition : new Definition(spec, `\0${copy} ${id}`));
  }
}

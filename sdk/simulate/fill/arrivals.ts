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
  /** This counts the placed rows of each source. The next row is the workload's next replica, or another gang. */
  private readonly copies: Int32Array;
  /** This marks the sources that will never fit again, since the fleet only fills. */
  private readonly neverFits: Uint8Array;

  constructor(filler: Filler, trace: Trace) {
    this.filler = filler;
    this.trace = trace;
    this.copies = new Int32Array(trace.sources.length);
    this.neverFits = new Uint8Array(trace.sources.length);
    for (const definition of trace.everywhere) filler.placeWorkload(definition);
  }

  /** `source` is a position in the trace's `sources`. */
  arrive(source: number): void {
    const placed = this.place(source);
    if (placed > 0) this.copies[source]++;
    this.placed += placed;
    this.unplaced += this.trace.sources[source].size - placed;
  }

  /** Returns the number of replicas placed. */
  private place(source: number): number {
    if (this.neverFits[source]) return 0;
    const { definition, isSingle } = this.trace.sources[source];
    const copy = this.copies[source];
    if (isSingle) {
      const result = this.filler.bind(definition, copy);
      if (result === "refused-for-good") this.neverFits[source] = 1;
      return result === "bound" ? 1 : 0;
    }
    const { spec, id } = definition;
    if (!spec.gang) return this.filler.placeReplica(definition, copy);
    return this.filler.placeWorkload(copy === 0 ? definition : new Definition(spec, `\0${copy} ${id}`));
  }
}

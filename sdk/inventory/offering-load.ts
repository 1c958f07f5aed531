import type { Definition } from "../model/definition.js";
import type { Binding } from "./binding.js";

/**
 * This records the daemons that each offering is charged for, as tentative bindings in its slot. They follow from the
 * rest of the state, so they are in no journal, total or hash. `planner/decision/daemon-overhead.ts` keeps them current.
 */
export class OfferingLoad {
  daemons: readonly Definition[] = [];
  /** The index is the offering's slot. */
  bindings: readonly (readonly Binding[])[] = [];
  /** These offerings are too small for their daemons. */
  overfull: readonly number[] = [];
  /** `daemons` was worked out for this value of `Running.daemonsVersion`, and for these daemons of a batch. */
  version = -1;
  declared: readonly Definition[] | undefined;
}

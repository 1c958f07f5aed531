// This scores one node for `binpack` and `spread`. `screen.ts` does the same sum, in the same order, for sixteen at a time.
import { Query, Term, TERM_BYTES } from "../layout";
import { f32At } from "../memory";

/** Returns the sum, over the resources that the request names, of the fraction of each that would be left. */
// @ts-ignore: decorator
@inline
export function fractionsLeft(query: Query, slot: i32): f32 {
  let sum: f32 = 0;
  for (let at = query.terms, end = query.termsEnd; at < end; at += TERM_BYTES) {
    const term = changetype<Term>(at);
    if (term.inverse) sum += (f32At(term.free, slot) - term.amount) * f32At(term.inverse, slot);
  }
  return sum;
}

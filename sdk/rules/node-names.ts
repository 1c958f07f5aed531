import { SHORT_HOST } from "../model/selector.js";
import { HOSTNAME } from "../model/well-known-labels.js";
import type { NodeContext } from "./rule.js";

/** A provisioned node differs from its offering, and from its twins, only in these labels. */
const NAME_LABELS = ["node", "host", SHORT_HOST, HOSTNAME].map((label) => JSON.stringify(label));

/** Tells whether node rules may tell twins apart. The keys spell out all that they read. A false alarm costs only time. */
export function mayReadNames({ constraints, part, excluded }: NodeContext): boolean {
  if (excluded.length > 0 || constraints.fields.locality !== undefined) return true;
  const spelt = constraints.key + JSON.stringify(part.selectors);
  return NAME_LABELS.some((label) => spelt.includes(label));
}

// Each task goes where the worth of the room that remains drops least. `docs/policies.md` says how worth is found.
import { BoundedCache } from "../model/bounded-cache.js";
import type { Mix } from "../model/mix.js";
import { fgd } from "./fgd.js";
import { type Hardware, memoize, type Policy, type PolicyContext } from "./policy.js";
import { ScorerCache } from "./scorer-cache.js";
import { StrandingScorer } from "./stranding/scorer.js";
import { type Sketch, sketchOf } from "./stranding/sketch.js";
import type { Tables } from "./stranding/tables.js";
import { tunedTables } from "./stranding/tuning.js";

/** Fleets with the same sketch share their tables: the runs of a simulation, and a fleet and its forks. */
const fitted = new BoundedCache<string, Tables | "fgd">({ limit: 16 });
const scorers = new ScorerCache("least-stranding");

function describe(hardware: Hardware, mix: Mix, rough: boolean): { sketch: Sketch; text: string } {
  const sketch = sketchOf(hardware, mix, rough);
  return { sketch, text: JSON.stringify(sketch) };
}

const describeFully = memoize((hardware: Hardware) => memoize((mix: Mix) => describe(hardware, mix, false)));

export function leastStranding(context: PolicyContext): Policy {
  const { inventory, engine } = context;
  // A mix that changes with every call is worth less effort than one that stands.
  const rough = context.mixDrifts();
  const [hardware, mix] = [context.hardware(), context.mix()];
  const { sketch, text } = rough ? describe(hardware, mix, true) : describeFully(hardware)(mix);
  const tables = fitted.getOrCompute(text, () => tunedTables(sketch, engine));
  if (tables === "fgd") return fgd(context);
  const scorer = scorers.get(inventory, text, (key) => new StrandingScorer(key, tables, inventory));
  return () => scorer;
}

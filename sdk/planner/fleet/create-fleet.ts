import { ForkableState } from "../../inventory/forkable-state.js";
import { Inventory } from "../../inventory/inventory.js";
import { slotsOf } from "../../inventory/mask.js";
import { Catalog } from "../../model/catalog.js";
import { Definition } from "../../model/definition.js";
import { isDictionary } from "../../model/dictionary.js";
import { savedWarning, type WarningHandler } from "../../model/errors.js";
import { SHIPPED } from "../../model/intent/profiles.js";
import { type FleetOptions, fleetOptionsSchema } from "../../model/options.js";
import { fleetSchema } from "../../model/schemas.js";
import { offeringsOf } from "../../model/shape.js";
import type { FleetDocument } from "../../model/types.js";
import { parse } from "../../model/validate.js";
import { addNodes } from "../node-changes.js";
import { createSolverState, type Settings } from "../solver-state.js";
import type { Fleet } from "./fleet.js";
import { LiveFleet } from "./live-fleet.js";
import { loadRunning } from "./load-running.js";
import { overcommitWarnings } from "./warnings.js";

/** Checks a fleet document and loads it. It keeps no reference to the document. */
export function createFleet<const C extends string>(document: FleetDocument<C>, options: FleetOptions = {}): Fleet {
  const {
    engine = "auto",
    policy = "binpack",
    mix,
    onWarning,
    ...rest
  } = parse(fleetOptionsSchema, options, ["options"]);
  const profiles = SHIPPED.with(rest.profiles);
  const settings: Settings = {
    engine,
    policy,
    mix: mix?.map((spec, index) => new Definition(profiles.resolve(spec, ["options", "mix", index]))),
    profiles,
    onWarning,
  };
  return liveFleet(loadInventory(document, onWarning, profiles), settings);
}

export function loadInventory(
  document: FleetDocument,
  onWarning: WarningHandler | undefined,
  profiles = SHIPPED,
): Inventory {
  // `addNodes` checks the nodes, if they are a list at all.
  const nodes = isDictionary(document) && Array.isArray(document.nodes) ? document.nodes : undefined;
  const {
    pools = [],
    running = [],
    unchecked = [],
    quotas,
    daemons,
    budgets,
  } = parse(fleetSchema, nodes ? { ...document, nodes: [] } : document);
  const catalog = new Catalog(pools, { budgets, quotas, daemons });
  const inventory = new Inventory(catalog, offeringsOf(catalog));
  const warnings = addNodes(inventory, nodes ?? []);
  const guesses = loadRunning(
    inventory,
    running.map((workload) => profiles.annotate(workload)),
  );
  if (onWarning) {
    for (const message of unchecked) onWarning(savedWarning(message));
    const busy = running.length > 0 ? slotsOf(inventory.index.real) : [];
    for (const warning of [...warnings, ...guesses, ...overcommitWarnings(inventory, busy)]) onWarning(warning);
  }
  return inventory;
}

/** This is a separate function so that its closure does not keep the locals of `createFleet` alive. */
export function liveFleet(inventory: Inventory, settings: Settings): Fleet {
  return new LiveFleet(
    ForkableState.start(inventory, (each) => createSolverState(each, settings)),
    settings,
  );
}

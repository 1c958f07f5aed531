import { createKernel, type EngineChoice } from "../engine/choose-kernel.js";
import { Engine } from "../engine/engine.js";
import type { Inventory } from "../inventory/inventory.js";
import type { Definition } from "../model/definition.js";
import type { WarningHandler } from "../model/errors.js";
import type { Profiles } from "../model/intent/profiles.js";
import type { PolicyName } from "../model/types.js";
import { RuleCache } from "../rules/rule-cache.js";

/** A fleet's options, with their defaults filled in. */
export interface Settings {
  readonly engine: EngineChoice;
  readonly policy: PolicyName;
  readonly mix: readonly Definition[] | undefined;
  /** Without these, the shipped profiles apply. */
  readonly profiles?: Profiles;
  readonly onWarning: WarningHandler | undefined;
}

/** An inventory, with the engine and the caches that last from one evaluation to the next. */
export interface SolverState {
  readonly inventory: Inventory;
  readonly engine: Engine;
  readonly cache: RuleCache;
  readonly settings: Settings;
}

export function createSolverState(inventory: Inventory, settings: Settings): SolverState {
  const engine = new Engine(inventory, createKernel(settings.engine, inventory.arena));
  return { inventory, engine, cache: new RuleCache(inventory, engine), settings };
}

import type { Command } from "commander";
import { addAccount, addPool, addUser } from "./access.js";
import { addAgent } from "./agent.js";
import { addCapacity } from "./capacity.js";
import { addConsolidate } from "./consolidate.js";
import { addConvert } from "./convert.js";
import { addDrain } from "./drain.js";
import { addExplain } from "./explain.js";
import { addJob } from "./job.js";
import { addNode } from "./node.js";
import { addPlace } from "./place.js";
import { addRebalance } from "./rebalance.js";
import { addRun } from "./run.js";
import { addServer } from "./server.js";
import { addSimulate } from "./simulate.js";
import { addToken } from "./token.js";
import { addValidate } from "./validate.js";
import { addWorker } from "./worker.js";

/**
 * In the order of the help. All of these load at every start, so each only declares its flags, and imports its
 * action from `../actions/` once it runs.
 */
export const COMMANDS: readonly ((program: Command) => void)[] = [
  addPlace,
  addExplain,
  addCapacity,
  addDrain,
  addRebalance,
  addConsolidate,
  addSimulate,
  addRun,
  addServer,
  addAgent,
  addJob,
  addNode,
  addPool,
  addUser,
  addAccount,
  addToken,
  addValidate,
  addConvert,
  addWorker,
];

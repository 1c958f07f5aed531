import { CommanderError } from "commander";
import { FleetfitError } from "../sdk/model/errors.js";
import { ServiceError } from "../service/protocol/errors.js";
import { QueueError } from "../workers/queue/queue-error.js";
import { Interrupt } from "./interrupt.js";
import { printError } from "./output/streams.js";

export const EXIT = { done: 0, unplaced: 1, badInput: 2, fault: 70 } as const;

/** Reports an error that ended a command. Only a fault of our own shows its stack. */
export function statusOfError(error: unknown): number {
  // Commander has printed its message, or the help that was asked for.
  if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.done : EXIT.badInput;
  if (error instanceof Interrupt) return error.status;
  if (error instanceof FleetfitError || error instanceof QueueError || error instanceof ServiceError) {
    printError(error.message);
    return EXIT.badInput;
  }
  printError("this is a fault in fleetfit, not in your input; please report it");
  console.error(error);
  return EXIT.fault;
}

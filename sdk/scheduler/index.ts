export type { Clock } from "./clock.js";
export type * from "./executor.js";
export { createScheduler, restoreScheduler } from "./live-scheduler.js";
export type { Account, Logger, SchedulerOptions, SubmitOptions, WatchOptions } from "./options.js";
export type { Wait } from "./queue/types.js";
export type * from "./results.js";
export type { SavedScheduler, Scheduler, SubmittedJob } from "./scheduler.js";

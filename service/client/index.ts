export type * from "../protocol/api.js";
export { ServiceError, type ServiceErrorCode } from "../protocol/errors.js";
export { type Client, createClient, type TaskChoice } from "./client.js";
export type { EventOptions } from "./events.js";
export type { ClientOptions } from "./transport.js";

import { type ErrorCode, FleetfitError } from "../../sdk/model/errors.js";

/** The service has the SDK's codes, and these. */
export type ServiceErrorCode =
  ErrorCode | "unauthenticated" | "not-found" | "too-large" | "too-many" | "unavailable" | "internal";

/** Every other code means bad input. */
const STATUSES: Partial<Record<ServiceErrorCode, number>> = {
  unauthenticated: 401,
  "not-allowed": 403,
  "not-found": 404,
  "unknown-job": 404,
  "unknown-node": 404,
  "duplicate-id": 409,
  "too-large": 413,
  "too-many": 429,
  internal: 500,
  unavailable: 503,
};

export interface ErrorBody {
  error: { code: ServiceErrorCode; message: string; path: string };
}

/** The service has refused a request, or could not be reached. */
export class ServiceError extends Error {
  override readonly name = "ServiceError";
  readonly code: ServiceErrorCode;
  /** This says where in the request the fault is. It is empty if the fault concerns the whole. */
  readonly path: string;
  /** This is the HTTP status. */
  readonly status: number;

  constructor(code: ServiceErrorCode, message: string, path = "") {
    super(message);
    this.code = code;
    this.path = path;
    this.status = STATUSES[code] ?? 400;
  }

  toJSON(): ErrorBody {
    return { error: { code: this.code, message: this.message, path: this.path } };
  }
}

/** @internal Returns undefined for an error that is a fault of ours, and no refusal. */
export function refusalOf(error: unknown): ServiceError | undefined {
  if (error instanceof FleetfitError) return new ServiceError(error.code, error.message, error.path);
  return error instanceof ServiceError ? error : undefined;
}

/** @internal A proxy in between may answer with a page of its own. */
export async function errorOfResponse(response: Response): Promise<ServiceError> {
  const { error } = ((await response.json().catch(() => undefined)) ?? {}) as Partial<ErrorBody>;
  if (error?.code) return new ServiceError(error.code, error.message, error.path);
  const code = response.status >= 500 ? "unavailable" : "not-found";
  return new ServiceError(
    code,
    `${new URL(response.url).origin} answered ${response.status}, but not as fleetfit does`,
  );
}

import { randomBytes } from "node:crypto";

/** The prefix lets a scanner recognise a token that has leaked. */
export function newSecret(): string {
  return `fleetfit_${randomBytes(32).toString("base64url")}`;
}

import { type ServerResponse, STATUS_CODES } from "node:http";
import type { Duplex } from "node:stream";
import type { ServiceError } from "../protocol/errors.js";

/** A task's file must not be taken for a page, and no answer may be served again by a cache. */
export const COMMON_HEADERS = { "cache-control": "no-store", "x-content-type-options": "nosniff" };

const HEADERS_BY_STATUS: Record<number, Record<string, string>> = {
  401: { "www-authenticate": "Bearer" },
  429: { "retry-after": "1" },
  503: { "retry-after": "1" },
};

export function sendJson(response: ServerResponse, status: number, text: string): void {
  const described = { "content-type": "application/json", "content-length": Buffer.byteLength(text) };
  response.writeHead(status, { ...described, ...COMMON_HEADERS, ...HEADERS_BY_STATUS[status] }).end(text);
}

/** An answer that has begun is cut off, so that its reader cannot take it for whole. */
export function sendError(response: ServerResponse, error: ServiceError): void {
  if (response.headersSent) response.destroy();
  else sendJson(response, error.status, JSON.stringify(error));
}

export function refuseUpgrade(socket: Duplex, status: number): void {
  socket.end(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\nconnection: close\r\n\r\n`, () => socket.destroy());
}

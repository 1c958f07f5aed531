// A standby passes requests on to the primary, which checks their tokens.
import http, { type ClientRequest, type IncomingMessage, type ServerResponse } from "node:http";
import https from "node:https";
import { type Duplex, pipeline } from "node:stream";
import type { Primary } from "../controller/controller.js";
import { ServiceError } from "../protocol/errors.js";
import { refuseUpgrade, sendError } from "./responses.js";

/** A request is passed on only once, so two controllers that each believe in the other make no loop. */
const FORWARDED = "fleetfit-forwarded";

export function isForwarded(request: IncomingMessage): boolean {
  return FORWARDED in request.headers;
}

/** The request is cut off when that primary's term is over, since one that is paused would never answer. */
function relay({ address, signal }: Primary, { method, url, headers }: IncomingMessage): ClientRequest {
  const { host: _, expect: __, connection, ...rest } = headers;
  const passed = { ...rest, ...(headers.upgrade && { connection }), [FORWARDED]: "1" };
  return (address.startsWith("https:") ? https : http).request(address, { method, path: url, headers: passed, signal });
}

export function forwardRequest(primary: Primary, request: IncomingMessage, response: ServerResponse): void {
  const upstream = relay(primary, request);
  upstream.on("response", (answer) => {
    const { connection: _, "keep-alive": __, "transfer-encoding": ___, ...headers } = answer.headers;
    response.writeHead(answer.statusCode as number, headers).flushHeaders();
    pipeline(answer, response, () => {});
  });
  upstream.on("error", ({ message }) => {
    if (response.writableEnded) return;
    sendError(
      response,
      new ServiceError("unavailable", `the primary at ${primary.address} does not answer: ${message}`),
    );
  });
  response.on("close", () => response.writableFinished || upstream.destroy());
  request.pipe(upstream);
}

export function forwardUpgrade(primary: Primary, request: IncomingMessage, socket: Duplex): void {
  const upstream = relay(primary, request);
  upstream.on("upgrade", ({ headers }, tunnel, head) => {
    const lines = Object.entries(headers).map(([name, value]) => `${name}: ${value}\r\n`);
    socket.write(`HTTP/1.1 101 Switching Protocols\r\n${lines.join("")}\r\n`);
    socket.write(head);
    const cut = (): void => void socket.destroy();
    primary.signal.addEventListener("abort", cut);
    pipeline(socket, tunnel, socket, () => primary.signal.removeEventListener("abort", cut));
  });
  upstream.on("response", (answer) => refuseUpgrade(socket, answer.resume().statusCode as number));
  upstream.on("error", () => refuseUpgrade(socket, 503));
  socket.on("close", () => upstream.destroy());
  upstream.end();
}

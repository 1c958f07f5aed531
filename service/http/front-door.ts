// Decides who answers a request: this controller, the primary, or nobody.
import type { IncomingMessage, ServerResponse } from "node:http";
import type { Duplex } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { WebSocketServer } from "ws";
import type { Controller, Primary } from "../controller/controller.js";
import type { Term } from "../controller/term.js";
import type { Health } from "../protocol/api.js";
import { refusalOf, ServiceError } from "../protocol/errors.js";
import { CONNECT_PATH, MAX_MESSAGE_BYTES } from "../protocol/messages.js";
import type { Api } from "./api.js";
import { forwardRequest, forwardUpgrade, isForwarded } from "./forwarding.js";
import { refuseUpgrade, sendError, sendJson } from "./responses.js";

/** While a controller starts or takes over, a request waits this long for it. */
const MAX_SETTLING_TIME = 2000;

export class FrontDoor {
  private readonly controller: Controller;
  private readonly api: Api;
  private readonly sockets = new WebSocketServer({
    noServer: true,
    clientTracking: false,
    maxPayload: MAX_MESSAGE_BYTES,
  });

  constructor(controller: Controller, api: Api) {
    this.controller = controller;
    this.api = api;
  }

  async request(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { term, primary } = await this.leaderFor(request);
    if (request.url?.split("?")[0] === "/healthz") {
      const health: Health = { role: term?.journal.isFresh ? "primary" : "standby" };
      sendJson(response, 200, JSON.stringify(health));
      return;
    }
    const answering = term ?? (request.method === "GET" ? this.controller.termForReading() : undefined);
    if (answering) await this.api.answer(answering, request, response);
    else if (primary) forwardRequest(primary, request, response);
    else
      sendError(
        response,
        new ServiceError("unavailable", "no controller leads now, or the database cannot be written"),
      );
  }

  async upgrade(request: IncomingMessage, socket: Duplex, head: Buffer): Promise<void> {
    socket.on("error", () => socket.destroy());
    if (request.url !== CONNECT_PATH) return refuseUpgrade(socket, 400);
    const { term, primary } = await this.leaderFor(request);
    if (term)
      await this.connectAgent(term, request, socket, head).catch((error) =>
        refuseUpgrade(socket, refusalOf(error)?.status ?? 500),
      );
    else if (primary) forwardUpgrade(primary, request, socket);
    else refuseUpgrade(socket, 503);
  }

  private async connectAgent(term: Term, request: IncomingMessage, socket: Duplex, head: Buffer): Promise<void> {
    // A deposed primary must neither welcome an agent, nor tell it that its token is unknown.
    await term.journal.committed();
    const caller = term.access.authenticate(request.headers.authorization);
    if (caller.role !== "agent") throw new ServiceError("not-allowed", "only an agent may connect");
    this.sockets.handleUpgrade(request, socket, head, (connection) =>
      term.nodes.connect({ socket: connection, stream: socket }, caller),
    );
  }

  private async leaderFor(request: IncomingMessage): Promise<{ term?: Term; primary?: Primary }> {
    const { controller } = this;
    if (controller.isSettling)
      await Promise.race([controller.settled(), sleep(MAX_SETTLING_TIME, undefined, { ref: false })]);
    return { term: controller.term, primary: isForwarded(request) ? undefined : controller.primary };
  }
}

// The keeper's process. It serves one agent at a time, and exits when it has neither an agent nor a running task.
import { once } from "node:events";
import { rmSync } from "node:fs";
import { connect, createServer, type Server, type Socket } from "node:net";
import { KEEPER_SOCKET } from "../data-folder.js";
import { Keeper } from "./keeper.js";
import { type FromKeeper, onMessage, type ToKeeper, writeMessage } from "./messages.js";

const TICK_MS = 5000;
/** An agent that falls this far behind is dropped, and gets only the latest news when it attaches again. */
const MAX_UNREAD_BYTES = 64 * 2 ** 20;

/** Returns false if another keeper listens already. One that was killed leaves its socket's file behind. */
async function listen(server: Server): Promise<boolean> {
  const probe = connect(KEEPER_SOCKET);
  const code = await once(probe, "connect").then(
    () => undefined,
    (error) => error.code,
  );
  probe.destroy();
  if (code === undefined) return false;
  if (code === "ECONNREFUSED") rmSync(KEEPER_SOCKET, { force: true });
  await once(server.listen(KEEPER_SOCKET), "listening");
  return true;
}

/** Returns false if exit codes would be lost with this process, as while the disk is full. */
function save({ journal }: Keeper): boolean {
  try {
    journal.flush();
    return true;
  } catch (error) {
    // Nobody will come back to a data folder that has been deleted.
    return journal.notes.size === 0 || (error as NodeJS.ErrnoException).code === "ENOENT";
  }
}

/** The current folder must be the agent's data folder. */
export async function serveKeeper(): Promise<void> {
  const server = createServer();
  if (!(await listen(server))) return;
  let agent: Socket | undefined;
  let expectsAgent = true;
  let isStopping = false;

  const send = (message: FromKeeper): void => {
    if (agent && agent.writableLength > MAX_UNREAD_BYTES) agent.destroy();
    else if (agent) writeMessage(agent, message);
  };
  const closeIfDone = (): void => {
    const isWanted = !isStopping && (agent !== undefined || expectsAgent);
    if (!server.listening || isWanted || !keeper.isIdle || !(save(keeper) || isStopping)) return;
    clearInterval(timer);
    server.close();
    agent?.destroy();
  };
  const keeper = new Keeper({ send, onTaskEnded: closeIfDone });
  const timer = setInterval(() => {
    expectsAgent = false;
    keeper.measure();
    closeIfDone();
  }, TICK_MS);

  server.on("connection", (socket) => {
    // An error closes the socket, which is all that matters here.
    socket.on("error", () => {});
    if (agent) {
      writeMessage(socket, { type: "busy" });
      socket.destroySoon();
      return;
    }
    agent = socket;
    expectsAgent = false;
    onMessage<ToKeeper>(socket, (message) => keeper.receive(message));
    socket.on("close", () => {
      agent = undefined;
      closeIfDone();
    });
    for (const message of keeper.greeting()) writeMessage(socket, message);
  });
  process.on("SIGTERM", () => {
    isStopping = true;
    keeper.stopAll();
    closeIfDone();
  });
  await once(server, "close");
}

// What an agent and its keeper say to each other, as lines of JSON. After an upgrade the keeper is of the older release
// for as long as it has tasks, so each side ignores what it does not know, and a launch carries all its own settings.
import type { Socket } from "node:net";
import type { FetchRequest } from "../../../sdk/scheduler/local/channel.js";
import type { Launch } from "../../../sdk/scheduler/local/launch.js";
import { corkBriefly } from "../../protocol/cork.js";
import type { TaskId, TaskNews } from "../../protocol/messages.js";

/** This is all that an agent needs to know of a task that it finds again. */
export interface KeptTask {
  id: TaskId;
  home: string;
  account: string | undefined;
  isInContainer: boolean;
}

export interface RunOrder {
  task: KeptTask;
  launch: Launch;
  maxLogBytes: number;
}

export type FetchResult = { path: string } | { error: string };

export type ToKeeper =
  | ({ type: "run" } & RunOrder)
  | { type: "stop"; id: TaskId }
  | { type: "command"; id: TaskId; key: string; payload: unknown }
  | { type: "forget"; id: TaskId }
  | { type: "fetched"; fetch: number; result: FetchResult };

export type FromKeeper =
  | { type: "hello"; tasks: KeptTask[]; news: TaskNews[] }
  /** Another agent is attached. */
  | { type: "busy" }
  | { type: "news"; news: TaskNews }
  | { type: "fetch"; fetch: number; id: TaskId; request: FetchRequest };

export function writeMessage(socket: Socket, message: ToKeeper | FromKeeper): void {
  corkBriefly(socket);
  socket.write(`${JSON.stringify(message)}\n`);
}

/** A line that the other side died in the middle of is dropped. */
export function onMessage<Message>(socket: Socket, receive: (message: Message) => void): void {
  let partial = "";
  socket.setEncoding("utf8").on("data", (chunk: string) => {
    const lines = chunk.split("\n");
    lines[0] = partial + lines[0];
    partial = lines.pop() ?? "";
    for (const line of lines) receive(JSON.parse(line));
  });
}

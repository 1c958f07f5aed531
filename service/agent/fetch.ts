// Gets a task the output of another: by its path if both are on this node, and otherwise as a copy.
import { createWriteStream, existsSync } from "node:fs";
import { chmod, mkdir, mkdtemp, rm } from "node:fs/promises";
import { basename, dirname, join, posix, relative } from "node:path";
import { text } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { show } from "../../sdk/model/errors.js";
import type { FetchRequest } from "../../sdk/scheduler/local/channel.js";
import { MOUNTS } from "../../sdk/scheduler/local/container.js";
import type { Job } from "../protocol/api.js";
import { errorOfResponse, ServiceError } from "../protocol/errors.js";
import { homeOf, inputOf, outputOf } from "./data-folder.js";
import { readInside, resolveInside } from "./files.js";
import type { KeptTask } from "./keeper/messages.js";

/** A fetch waits this long for a controller, which covers a takeover. */
const PATIENCE_MS = 30_000;
const RETRY_MS = 500;

export interface FetchSettings {
  data: string;
  node: string;
  token: string;
  /** Returns the controller that the agent was last connected to. */
  server(): string;
}

type Read = (path: string) => Promise<AsyncIterable<Uint8Array>>;

async function get(route: string, { server, token }: FetchSettings, signal: AbortSignal): Promise<Response> {
  for (const deadline = performance.now() + PATIENCE_MS; ; await sleep(RETRY_MS, undefined, { signal })) {
    const response = await fetch(server() + route, { headers: { authorization: `Bearer ${token}` }, signal }).catch(
      () => undefined,
    );
    if (response?.ok) return response;
    const error = response ? await errorOfResponse(response) : new ServiceError("unavailable", "no controller answers");
    const mayPass = error.code === "unavailable" || error.code === "too-many";
    if (!mayPass || performance.now() > deadline) throw error;
  }
}

async function namesIn(read: Read, folder: string): Promise<string[]> {
  const names = (await text(await read(folder))).split("\n").filter(Boolean);
  // The listing comes from another machine, and must not decide where this one writes.
  const odd = names.find((name) => !/^[^/]+\/?$/.test(name) || /^\.\.?\/?$/.test(name));
  if (odd !== undefined) throw new Error(`the other node lists ${show(odd)}, which is no name`);
  return names;
}

async function copy(read: Read, path: string, target: string, isFolder: boolean): Promise<void> {
  if (!isFolder) return pipeline(await read(path), createWriteStream(target, { flags: "wx" }));
  await mkdir(target);
  for (const name of await namesIn(read, path)) {
    await copy(read, posix.join(path, basename(name)), join(target, name), name.endsWith("/"));
  }
}

/** Each copy has a new folder, so that none is written through a link that a task has left. */
async function copyIn(read: Read, path: string, input: string): Promise<string> {
  await mkdir(input, { recursive: true });
  const folder = await mkdtemp(join(input, "fetch-"));
  // A container may run as another user.
  await chmod(folder, 0o755);
  const target = join(folder, basename(path) || "output");
  try {
    const parent = dirname(path).replace(/^\.$/, "");
    await copy(read, path, target, path === "" || (await namesIn(read, parent)).includes(`${basename(path)}/`));
    return target;
  } catch (error) {
    await rm(folder, { recursive: true, force: true });
    throw error;
  }
}

/** Resolves to the path at which the asking task can read the output. */
export async function fetchOutput(
  asker: KeptTask,
  request: FetchRequest,
  settings: FetchSettings,
  signal: AbortSignal,
): Promise<string> {
  const { replica, task } = request;
  const path = posix.join("/", request.path).slice(1).replace(/\/$/, "");
  const route = `/v1/jobs/${encodeURIComponent(request.job)}`;
  const job = await get(route, settings, signal).then(
    (response) => response.json() as Promise<Job>,
    (error) => (error.status === 404 || error.status === 403 ? undefined : Promise.reject(error)),
  );
  // The agent's token reaches every account that has a task here, but the task may read only its own account's.
  if (!job || job.account !== asker.account) throw new Error(`this account has no job ${show(request.job)}`);
  const source = job.tasks.find((each) => each.replica === replica && each.task === task);
  const output = outputOf(homeOf(settings.data, { jobKey: job.key, replica, task }));
  const isLocal = source?.node === settings.node && existsSync(output);
  if (isLocal && !asker.isInContainer) return resolveInside(output, path);

  const readRemote: Read = async (file) => {
    const encoded = file.split("/").map(encodeURIComponent).join("/");
    const query = new URLSearchParams({ replica: String(replica), task });
    const { body } = await get(`${route}/files/${encoded}?${query}`, settings, signal);
    return body as AsyncIterable<Uint8Array>;
  };
  const input = inputOf(asker.home);
  const copied = await copyIn(isLocal ? (file) => readInside(output, file) : readRemote, path, input);
  return asker.isInContainer ? join(MOUNTS.input, relative(input, copied)) : copied;
}

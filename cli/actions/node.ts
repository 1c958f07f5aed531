import type { Client } from "../../service/client/client.js";
import type { NodeStatus, NodeUpdate } from "../../service/protocol/api.js";
import { print, printNote } from "../output/streams.js";
import { safe } from "../output/text.js";
import { connect, printAnswer } from "../service/connect.js";
import type { ClientFlags } from "../service/flags.js";
import { nodeDetails, nodeTable } from "../service/views.js";

interface SetFlags extends ClientFlags {
  label?: Record<string, string>;
  removeLabel?: string[];
  resource?: Record<string, string>;
  pool?: string;
  tier?: string;
  reset?: boolean;
}

async function changeEach(
  ids: string[],
  flags: ClientFlags,
  change: (client: Client, id: string) => Promise<NodeStatus>,
): Promise<void> {
  const client = await connect(flags);
  const nodes: NodeStatus[] = [];
  for (const id of ids) nodes.push(await change(client, id));
  await printAnswer(flags, { nodes }, nodeTable(nodes));
}

export async function list(flags: ClientFlags): Promise<void> {
  const nodes = await (await connect(flags)).listNodes();
  await printAnswer(flags, { nodes }, nodeTable(nodes));
  if (nodes.length === 0) printNote("there are no nodes; start fleetfit agent on a machine");
}

export async function show(id: string, flags: ClientFlags): Promise<void> {
  const node = await (await connect(flags)).getNode(id);
  await printAnswer(flags, node, nodeDetails(node));
}

export function set(ids: string[], flags: SetFlags): Promise<void> {
  const { label, removeLabel, resource: resources, pool, tier, reset } = flags;
  const removed = removeLabel && Object.fromEntries(removeLabel.map((key) => [key, null]));
  const update: NodeUpdate = { labels: (label || removed) && { ...label, ...removed }, resources, pool, tier };
  return changeEach(ids, flags, async (client, id) => {
    if (reset) await client.resetNode(id);
    return client.updateNode(id, update);
  });
}

export function setState(ids: string[], flags: ClientFlags, state: NodeUpdate["state"]): Promise<void> {
  return changeEach(ids, flags, (client, id) => client.updateNode(id, { state }));
}

export function drain(ids: string[], flags: ClientFlags): Promise<void> {
  return changeEach(ids, flags, (client, id) => client.drainNode(id));
}

export async function remove(ids: string[], flags: ClientFlags): Promise<void> {
  const client = await connect(flags);
  for (const id of ids) {
    await client.removeNode(id);
    await print([safe(`${id} is removed`)]);
  }
}

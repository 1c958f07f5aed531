// Works out the node that an agent reports.
import { hostname, networkInterfaces } from "node:os";
import { FleetfitError, show } from "../../sdk/model/errors.js";
import type { NodeSpec } from "../../sdk/model/types.js";
import { CONTAINERS_LABEL } from "../../service/protocol/messages.js";
import type { Machine } from "../machine/this-machine.js";
import { withGivenCards } from "../machine/withheld-cards.js";

export interface NodeFlags {
  fleet?: string;
  name?: string;
}

/** The other tasks of a gang reach this node at this address. */
function ownAddress(): string {
  const addresses = Object.values(networkInterfaces()).flatMap((each) => each ?? []);
  return addresses.find(({ family, internal }) => family === "IPv4" && !internal)?.address ?? hostname();
}

/** One file may serve a whole cluster, since each agent takes the node that has its name. */
async function nodeInFile(file: string, name: string | undefined, warn: (message: string) => void): Promise<NodeSpec> {
  const { Inputs } = await import("../input/inputs.js");
  const flags = { fleet: [file] };
  const { nodes = [] } = await new Inputs(flags, { onWarning: ({ message }) => warn(message) }).document(flags);
  const id = name ?? hostname();
  const found = nodes.length === 1 ? nodes[0] : nodes.find((node) => node.id === id);
  if (!found) throw new FleetfitError("unknown-node", `there is no node ${show(id)}; choose one with --name`, { file });
  const { count, ...node } = found;
  if (count !== undefined && name === undefined) {
    throw new FleetfitError("invalid-value", `${show(node.id)} has a count; give this machine an id with --name`, {
      file,
    });
  }
  return { ...node, id: name ?? node.id };
}

export async function agentNode(
  { fleet, name }: NodeFlags,
  { hardware, devices }: Machine,
  runtime: string | undefined,
  warn: (message: string) => void,
): Promise<NodeSpec> {
  const node = fleet
    ? withGivenCards(await nodeInFile(fleet, name, warn), devices)
    : { id: name ?? hostname(), ...hardware };
  return {
    ...node,
    labels: { address: ownAddress(), ...(runtime && { [CONTAINERS_LABEL]: runtime }), ...node.labels },
  };
}

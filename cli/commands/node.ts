import { type Command, Option } from "commander";
import { jsonFlag, repeated } from "../flags.js";
import { clientCommand, keysAndValues } from "../service/flags.js";

const actions = () => import("../actions/node.js");

export function addNode(program: Command): void {
  const node = program.command("node").description("watch and configure a server's nodes");
  clientCommand(node, "list", "list the nodes, with what their tasks hold").action(async (flags) =>
    (await actions()).list(flags),
  );
  clientCommand(node, "show <id>", "show a node's hardware, real use and tasks").action(async (id, flags) =>
    (await actions()).show(id, flags),
  );
  clientCommand(node, "set <id...>", "override what a node's agent reports", [
    new Option("--label <key=value>", "add or change a label; may repeat").argParser(keysAndValues),
    new Option("--remove-label <key>", "remove a label; may repeat").argParser(repeated),
    new Option("--resource <name=amount>", "how much it offers, as cpu=6; may repeat").argParser(keysAndValues),
    new Option("--pool <name>", "move it to this pool"),
    new Option("--tier <name>", "move it to this tier"),
    new Option("--reset", "first drop all earlier overrides"),
    jsonFlag(),
  ]).action(async (ids, flags) => (await actions()).set(ids, flags));
  clientCommand(node, "cordon <id...>", "place nothing new on nodes").action(async (ids, flags) =>
    (await actions()).setState(ids, flags, "cordoned"),
  );
  clientCommand(node, "uncordon <id...>", "end a cordon or a drain").action(async (ids, flags) =>
    (await actions()).setState(ids, flags, "ready"),
  );
  clientCommand(node, "drain <id...>", "cordon nodes and move their services; their jobs run to the end").action(
    async (ids, flags) => (await actions()).drain(ids, flags),
  );
  clientCommand(node, "remove <id...>", "forget nodes and revoke their tokens; their tasks are lost", []).action(
    async (ids, flags) => (await actions()).remove(ids, flags),
  );
}

import { type Command, InvalidArgumentError, Option } from "commander";
import { toUnits } from "../../sdk/model/quantity.js";
import { addFlags, durationArgument, examples, fileToWrite } from "../flags.js";
import { serverFlag, withDefault } from "../service/flags.js";

const MIN_LOG_BYTES = 2 ** 16;

function logSize(text: string): number {
  const bytes = toUnits(text, 1, "down");
  if (!(bytes >= MIN_LOG_BYTES)) throw new InvalidArgumentError("Use a size of 64Ki or more, such as 100Mi.");
  return bytes;
}

export function addAgent(program: Command): void {
  const command = program
    .command("agent")
    .summary("run a controller's tasks on this machine")
    .description(
      "Make this machine a node of a cluster, and run the tasks that its controllers send. The first time, " +
        "$FLEETFIT_TOKEN must be a join token or an administrator's. Tasks go on running when the agent stops.",
    )
    .addHelpText("after", examples("fleetfit agent --server https://a.example.com:7070,https://b.example.com:7070"))
    .action(async (flags) => {
      const { agent } = await import("../actions/agent.js");
      await agent(flags);
    });
  addFlags(command, {
    Node: [
      serverFlag(),
      new Option("--data <folder>", "for its token and tasks (default: ~/.local/state/fleetfit/agent)").argParser(
        fileToWrite,
      ),
      new Option("-f, --fleet <file>", "describes the node (default: what this machine has)"),
      new Option("--name <id>", "the node's id (default: the file's only node, else the host's name)"),
    ],
    Tasks: [
      new Option("--containers <runtime>", "for images (default: the first that works)").choices(["podman", "docker"]),
      withDefault(new Option("--grace <duration>", "from SIGTERM to SIGKILL"), "5s", durationArgument),
      withDefault(new Option("--max-log <size>", "how much of a task's log is kept"), "64Mi", logSize),
      withDefault(new Option("--history <duration>", "how long logs and files are kept"), "7d", durationArgument),
    ],
  });

  // An agent of an earlier release starts this, if the package is upgraded while it runs.
  program.command("keeper", { hidden: true }).action(async () => {
    const { serveKeeper } = await import("../../service/agent/keeper/serve.js");
    await serveKeeper();
  });
}

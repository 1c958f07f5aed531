import { type Command, Option } from "commander";
import { addFlags, commaList, examples, fileToWrite, jsonFlag, wholeNumber, workloadsFlag } from "../flags.js";
import { clientCommand, keysAndValues } from "../service/flags.js";

const actions = () => import("../actions/job.js");

const taskFlags = (): Option[] => [
  new Option("--replica <n>", "which replica (default: 0)").argParser(wholeNumber(0)),
  new Option("--task <name>", "which of its tasks (default: the first)"),
];

function addSubmit(job: Command): void {
  const submit = clientCommand(
    job,
    "submit [command...]",
    "queue a command, or the workloads in a file, and print each id",
    [
      workloadsFlag(),
      new Option("--service", "keep it running; to update it, submit it again with the same id"),
      new Option("--wait", "wait for the end, and exit with 1 if a job failed").conflicts("service"),
      new Option("--follow", "the same, and print the log meanwhile").conflicts(["service", "json"]),
      jsonFlag(),
    ],
  );
  addFlags(submit, {
    "The job": [
      new Option("--id <id>", "its id (default: one is made up)"),
      new Option("--image <name>", "run it in a container of this image"),
      new Option("--cpu <cores>", "for each replica (default: 1)"),
      new Option("--memory <bytes>", "for each replica, as 4Gi"),
      new Option("--gpus <n>", "whole cards for each replica").argParser(wholeNumber(0)),
      new Option("--replicas <n>", "how many copies run").argParser(wholeNumber(1)),
      new Option("--env <key=value>", "a variable; may repeat").argParser(keysAndValues),
      new Option("--require <label=value>", "a label that its node must have; may repeat").argParser(keysAndValues),
      new Option("--pools <names>", "where it may run, as a,b").argParser(commaList),
      new Option("--duration <duration>", "its time limit, as 2h"),
      new Option("--retries <n>", "how often a replica that fails or is lost runs again").argParser(wholeNumber(0)),
      new Option("--priority <n>", "higher goes first").argParser(wholeNumber(Number.NEGATIVE_INFINITY)),
      new Option("--account <name>", "which of your accounts it counts against"),
    ],
  })
    .addHelpText(
      "after",
      examples(
        "fleetfit job submit --gpus 1 --follow -- python train.py --epochs 3",
        "fleetfit job submit -w sweep.yaml --wait",
      ),
    )
    .action(async (command, flags) => {
      process.exitCode = await (await actions()).submit(command, flags);
    });
}

export function addJob(program: Command): void {
  const job = program
    .command("job")
    .summary("submit jobs to a server, and follow them")
    .description(
      "Submit jobs to a server, and follow them. The token is $FLEETFIT_TOKEN, else the one that a server here has saved.",
    );
  addSubmit(job);
  clientCommand(job, "list", "list jobs, newest first", [
    new Option("--live", "only those that have not ended"),
    new Option("--limit <n>", "how many").argParser(wholeNumber(1)).default(50),
    jsonFlag(),
  ]).action(async (flags) => (await actions()).list(flags));
  clientCommand(job, "show <id>", "show a job's state, times and tasks, or why it waits").action(async (id, flags) =>
    (await actions()).show(id, flags),
  );
  clientCommand(job, "wait <id...>", "wait for jobs to end, and exit with 1 if one failed").action(
    async (ids, flags) => {
      process.exitCode = await (await actions()).wait(ids, flags);
    },
  );
  clientCommand(job, "logs <id>", "print a task's log", [
    new Option("-f, --follow", "go on until the task ends"),
    ...taskFlags(),
  ]).action(async (id, flags) => (await actions()).logs(id, flags));
  clientCommand(job, "get <id> [path]", "print a file in a task's folder, or list a folder", [
    new Option("-o, --output <file>", "write it to this file").argParser(fileToWrite),
    ...taskFlags(),
  ]).action(async (id, path, flags) => (await actions()).get(id, path ?? "", flags));
  clientCommand(job, "cancel <id...>", "stop jobs or services").action(async (ids, flags) =>
    (await actions()).cancel(ids, flags),
  );
}

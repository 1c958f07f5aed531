import { FleetfitError } from "../../sdk/model/errors.js";
import { isSuccess } from "../../sdk/scheduler/exit.js";
import type { Client, TaskChoice } from "../../service/client/client.js";
import type { Job } from "../../service/protocol/api.js";
import { EXIT } from "../exit.js";
import { jsonLine } from "../output/json.js";
import { print, printNote } from "../output/streams.js";
import { safe } from "../output/text.js";
import { writeBytes } from "../service/bytes.js";
import { connect, printAnswer } from "../service/connect.js";
import type { ClientFlags } from "../service/flags.js";
import { type JobFlags, workloadsToSubmit } from "../service/submission.js";
import { describeHoldUp, headline, jobDetails, jobTable } from "../service/views.js";

interface SubmitFlags extends ClientFlags, JobFlags {
  workloads?: string[];
  service?: boolean;
  wait?: boolean;
  follow?: boolean;
}

/** Prints how each job ends, and returns the command's status. */
async function awaitAll(client: Client, ids: readonly string[], report: (job: Job) => unknown): Promise<number> {
  let status: number = EXIT.done;
  for (const id of ids) {
    const job = await client.waitForJob(id);
    await report(job);
    if (!isSuccess(job)) status = EXIT.unplaced;
  }
  return status;
}

function printHeadline(job: Job, json: boolean | undefined): Promise<void> {
  return print([json ? jsonLine(job) : headline(job)]);
}

export async function submit(command: string[], flags: SubmitFlags): Promise<number> {
  const { server, json, workloads: files, service, wait, follow, ...jobFlags } = flags;
  const workloads = await workloadsToSubmit(command, files, jobFlags);
  if (follow && workloads.length !== 1) throw new FleetfitError("contradiction", "--follow takes one job; use --wait");
  const client = await connect({ server });
  for (const workload of workloads) {
    const answer = await (service ? client.putService(workload) : client.submitJob(workload));
    if (follow) printNote(`submitted ${answer.id}`);
    else if (!(json && wait)) await print([json ? jsonLine(answer) : safe(answer.id)]);
    if ("running" in answer && answer.waiting) printNote(`${answer.id} ${describeHoldUp(answer)}`);
  }
  const ids = workloads.map(({ id }) => id);
  if (follow) await writeBytes(await client.getLog(ids[0], { follow }));
  if (!wait && !follow) return EXIT.done;
  return awaitAll(client, ids, (job) => (json ? printHeadline(job, json) : printNote(headline(job))));
}

export async function list(flags: ClientFlags & { live?: boolean; limit: number }): Promise<void> {
  const { live, limit } = flags;
  const jobs = await (await connect(flags)).listJobs({ only: live ? "live" : undefined, limit });
  await printAnswer(flags, { jobs }, jobTable(jobs));
  if (jobs.length === 0) printNote("there are no jobs");
  if (jobs.length === limit) printNote(`these are the latest ${limit}; --limit shows more`);
}

export async function show(id: string, flags: ClientFlags): Promise<void> {
  const client = await connect(flags);
  const job = await client.getJob(id);
  const services = flags.json || job.endedAt !== undefined ? [] : await client.listServices();
  await printAnswer(
    flags,
    job,
    jobDetails(
      job,
      services.find((service) => service.id === id),
    ),
  );
}

export async function wait(ids: string[], flags: ClientFlags): Promise<number> {
  return awaitAll(await connect(flags), ids, (job) => printHeadline(job, flags.json));
}

export async function logs(
  id: string,
  { server, ...choice }: ClientFlags & TaskChoice & { follow?: boolean },
): Promise<void> {
  await writeBytes(await (await connect({ server })).getLog(id, choice));
}

export async function get(
  id: string,
  path: string,
  flags: ClientFlags & TaskChoice & { output?: string },
): Promise<void> {
  const { server, output, ...choice } = flags;
  await writeBytes(await (await connect({ server })).getFile(id, path, choice), output);
}

export async function cancel(ids: string[], flags: ClientFlags): Promise<void> {
  const client = await connect(flags);
  for (const id of ids) {
    const job = await client.cancelJob(id);
    if (job.endedAt === undefined && !flags.json) await print([safe(`${id} is stopping`)]);
    else await printHeadline(job, flags.json);
  }
}

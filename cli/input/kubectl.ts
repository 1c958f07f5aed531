// Reads a live cluster through the user's kubectl, which knows their credentials. Nothing here writes to the cluster.
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import type { ApiKind } from "../../sdk/formats/kubernetes/api-kind.js";
import { KINDS } from "../../sdk/formats/kubernetes/kinds.js";
import { FleetfitError, type Warning } from "../../sdk/model/errors.js";
import { LIMITS } from "../../sdk/model/limits.js";
import type { TextFile } from "./files.js";

export interface ClusterDump extends TextFile {
  /** This is the namespace of the context, if it has one. */
  namespace: string | undefined;
  /** The text holds every object of these kinds. */
  listedKinds: Set<ApiKind>;
  warnings: Warning[];
}

interface Reply {
  stdout: string;
  stderr: string;
  failed: boolean;
}

const FORBIDDEN = /^Error from server \(Forbidden\): (\S+) is forbidden/;
const UNDISCOVERED = "unable to retrieve the complete list of server APIs";
/** These lines of standard error are kubectl's log and the server's notices, not the reason for a failure. */
const CHATTER = /^([IWE]\d{4} |Warning: |\s*$)/;

function refusal(problem: string): FleetfitError {
  return new FleetfitError("invalid-value", `--cluster: ${problem}`);
}

function complaintsOf({ stderr }: Reply): string[] {
  return stderr.split(/\r?\n/).filter((line) => !CHATTER.test(line));
}

function failure(complaints: readonly string[]): FleetfitError {
  return refusal(`kubectl could not read the cluster: ${complaints[0] ?? "it gave no reason"}`);
}

async function kubectl(context: string | undefined, ...words: string[]): Promise<Reply> {
  const args = context === undefined ? words : [`--context=${context}`, ...words];
  const running = promisify(execFile)("kubectl", args, { maxBuffer: LIMITS.fileBytes });
  // A prompt for a password must fail, and not wait for ever.
  running.child.stdin?.end();
  try {
    return { ...(await running), failed: false };
  } catch (error) {
    const { code, message, stdout = "", stderr = "" } = error as NodeJS.ErrnoException & Partial<Reply>;
    if (code === "ENOENT") throw refusal("kubectl is not on the PATH; install it, or give a dump with --fleet");
    if (code === "ERR_CHILD_PROCESS_STDIO_MAXBUFFER") {
      throw refusal("the cluster is larger than one file may be; dump it in parts, and give those with --fleet");
    }
    if (typeof code === "string") throw refusal(`kubectl could not be started: ${message}`);
    return { stdout, stderr, failed: true };
  }
}

/** A broken extension, such as the metrics server, fails discovery, but the other groups are still listed. */
function undiscoveredGroups(discovery: Reply): string[] {
  if (!discovery.failed) return [];
  const complaints = complaintsOf(discovery);
  const partial = complaints.find((line) => line.includes(UNDISCOVERED));
  if (partial === undefined || discovery.stdout === "") throw failure(complaints);
  return [...partial.matchAll(/([\w.-]+)\/v\w+: /g)].map(([, group]) => group);
}

/** Returns the resources that the user may not list. kubectl goes on past those, and prints all the others. */
function forbiddenResources(listing: Reply): string[] {
  if (!listing.failed) return [];
  const complaints = complaintsOf(listing);
  const others = complaints.filter((line) => !FORBIDDEN.test(line));
  if (others.length > 0 || complaints.length === 0) throw failure(others);
  return complaints.flatMap((line) => FORBIDDEN.exec(line)?.[1] ?? []);
}

function unread(code: string, reason: string, objects: string[]): Warning[] {
  if (objects.length === 0) return [];
  return [
    { code, message: `--cluster: ${reason}, so they were not read: ${objects.join(", ")}`, unchecked: true, objects },
  ];
}

function nameOf({ group, resource }: ApiKind): string {
  return group ? `${resource}.${group}` : resource;
}

/** Fetches every kind that the Kubernetes reader uses and that the cluster serves. */
export async function readCluster(context: string | undefined): Promise<ClusterDump> {
  const [config, discovery] = await Promise.all([
    kubectl(context, "config", "view", "--minify", "--output=jsonpath={.contexts[0].context.namespace}"),
    kubectl(context, "api-resources", "--verbs=list", "--output=name"),
  ]);
  const broken = undiscoveredGroups(discovery);
  const served = new Set(discovery.stdout.split(/\s+/));
  const used = KINDS.map((type) => ({ group: type.group, name: nameOf(type) }));
  const wanted = used.map(({ name }) => name).filter((name) => served.has(name));
  const unreachable = used.filter(({ group, name }) => broken.includes(group) && !served.has(name));

  const listing = await kubectl(context, "get", wanted.join(","), "--all-namespaces", "--output=json");
  const forbidden = forbiddenResources(listing);
  if (forbidden.includes("nodes")) throw refusal("you may not list the cluster's nodes; ask for that permission");
  return {
    name: context === undefined ? "cluster" : `cluster ${context}`,
    text: listing.stdout,
    // Inside a pod there is no context, and kubectl uses the service account.
    namespace: config.stdout.trim() || undefined,
    listedKinds: new Set(KINDS.filter((type) => served.has(nameOf(type)) && !forbidden.includes(nameOf(type)))),
    warnings: [
      ...unread("kubernetes-forbidden", "you may not list these kinds", forbidden),
      ...unread(
        "kubernetes-undiscovered",
        "the API of these kinds does not answer",
        unreachable.map(({ name }) => name),
      ),
    ],
  };
}

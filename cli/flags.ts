// Flags that several commands share. Each function makes a new Option, since commander keeps state in them.
import { type Command, InvalidArgumentError, Option } from "commander";
import { FORMAT_NAMES, type FormatName } from "../sdk/formats/list.js";
import { toMilliseconds } from "../sdk/model/duration.js";
import { LIMITS } from "../sdk/model/limits.js";
import type { FleetOptions } from "../sdk/model/options.js";
import { POLICY_NAMES, type PolicyName } from "../sdk/model/types.js";
import { columnMapping } from "./input/columns.js";

export interface FormatFlags {
  format?: FormatName;
  namespace?: string;
  /** This maps a table's own titles to ours. */
  column?: Record<string, string>;
}

export interface PriceFlags {
  prices?: string[];
  region?: string;
}

export interface FleetFlags extends FormatFlags, PriceFlags {
  fleet?: string[];
  /** It is a kubectl context, or true for the current one. */
  cluster?: string | true;
  engine?: FleetOptions["engine"];
  profiles?: string;
}

export interface WorkloadFlags extends FormatFlags {
  workloads?: string[];
  needs?: string[];
  hpa?: "current" | "min" | "max";
}

export interface PolicyFlags extends FormatFlags {
  policy?: PolicyName;
  mix?: string[];
}

export interface PlanFlags extends PolicyFlags {
  optimize?: boolean;
  preempt?: boolean;
  exclude?: string[];
  preferHotSpares?: boolean;
  searchBudget?: number;
  seed?: number;
}

export interface ThreadFlags {
  threads?: number;
}

export interface QueueFlags {
  queue?: string;
}

export interface OutputFlags {
  json?: boolean;
  all?: boolean;
  strict?: boolean;
}

export interface SaveFlags {
  save?: string;
}

export interface KubectlFlags {
  kubectl?: boolean;
}

export function wholeNumber(least: number, most = Number.POSITIVE_INFINITY): (text: string) => number {
  return (text) => {
    const value = /^-?\d+$/.test(text) ? Number(text) : Number.NaN;
    if (value > most) throw new InvalidArgumentError(`Use at most ${most}.`);
    if (Number.isSafeInteger(value) && value >= least) return value;
    throw new InvalidArgumentError(`Use a whole number${Number.isFinite(least) ? `, ${least} or more` : ""}.`);
  };
}

/** Collects the values of a flag that repeats. */
export function numberOrPercentage(text: string): number {
  const value = text.endsWith("%") ? Number(text.slice(0, -1)) / 100 : Number(text);
  if (text.trim() === "" || !Number.isFinite(value))
    throw new InvalidArgumentError("Write a number such as 0.25, or 25%.");
  return value;
}

export function durationArgument(text: string): number {
  const milliseconds = toMilliseconds(/^\d+$/.test(text) ? Number(text) : text);
  if (Number.isNaN(milliseconds)) throw new InvalidArgumentError("Use a duration, such as 30s.");
  return milliseconds;
}

export function repeated(text: string, earlier: readonly string[] = []): string[] {
  return [...earlier, text];
}

/** Collects the values of a flag that repeats and takes `a,b`. */
export function commaList(text: string, earlier: readonly string[] = []): string[] {
  const items = text.split(",").map((item) => item.trim());
  if (!items.some(Boolean)) throw new InvalidArgumentError("Name at least one, as in a,b.");
  return [...earlier, ...items.filter(Boolean)];
}

export const fleetFlag = (): Option => new Option("-f, --fleet <file...>", "the machines; - is standard input");

const clusterFlag = (): Option => new Option("--cluster [context]", "read the fleet from Kubernetes, through kubectl");

function namespaceName(text: string): string {
  if (/^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/.test(text)) return text;
  throw new InvalidArgumentError("Use up to 63 lower-case letters, digits and hyphens.");
}

export const namespaceFlag = (): Option =>
  new Option("-n, --namespace <name>", "for Kubernetes objects that name none").argParser(namespaceName);

export const priceFlags = (): Option[] => [
  new Option("--prices <file>", "instance types and their prices; may repeat").argParser(repeated),
  new Option("--region <name>", "the region to read from the price list"),
];

export const strictFlag = (): Option => new Option("--strict", "exit with 1 if anything was not checked");

export const workloadsFlag = (): Option => new Option("-w, --workloads <file...>", "what to run; - is standard input");

export const needsFlag = (): Option =>
  new Option("--needs <token>", "a workload as a needs token; may repeat").argParser(repeated);

export const profilesFlag = (): Option => new Option("--profiles <file>", "how each intent becomes traits of nodes");

export const formatFlag = (): Option =>
  new Option("--format <name>", "read every file as this, whatever it looks like").choices(FORMAT_NAMES);

function column(text: string, earlier?: Record<string, string>): Record<string, string> {
  try {
    return columnMapping(text, earlier);
  } catch (error) {
    throw new InvalidArgumentError((error as Error).message);
  }
}

export const columnFlag = (): Option =>
  new Option("--column <title=ours>", "what a table's column is, as mem=memory_gib").argParser(column);

export const engineFlag = (): Option =>
  new Option("--engine <name>", "all give the same answer").choices(["auto", "wasm", "js"]);

export const threadsFlag = (help: string): Option =>
  new Option("--threads <n>", help).argParser(wholeNumber(1, LIMITS.threads));

/** It has no parser, since commander would quote a refused value, password and all. */
export const queueFlag = (help: string): Option => new Option("--queue <url>", `${help}, as redis://host:port`);

export const policyFlag = (): Option =>
  new Option("--policy <name>", "how to choose among nodes that fit").choices(POLICY_NAMES);

export const placedByFlag = (): Option =>
  new Option("--placed-by <who>", "who picks the nodes (default: cluster for Kubernetes)").choices(["plan", "cluster"]);

export const jsonFlag = (): Option => new Option("--json", "print the SDK's object, for programs");

export const kubectlFlag = (): Option =>
  new Option("--kubectl", "print the steps as a script of kubectl commands").conflicts("json");

export const allFlag = (): Option => new Option("--all", "cut no list short");

export const preemptFlag = (): Option => new Option("--preempt", "evict lower priorities when nothing else helps");

export function fileToWrite(path: string): string {
  if (path !== "" && path !== "-") return path;
  throw new InvalidArgumentError("Name a file.");
}

export const saveFlag = (help = "write the fleet afterwards (.json, else YAML)"): Option =>
  new Option("--save <file>", help).argParser(fileToWrite);

export const fleetFlags = (): Option[] => [
  fleetFlag(),
  clusterFlag(),
  namespaceFlag(),
  ...priceFlags(),
  profilesFlag(),
  formatFlag(),
  columnFlag(),
];

const hpaFlag = (): Option =>
  new Option("--hpa <count>", "the replicas of autoscaled workloads").choices(["current", "min", "max"]);

export const inputFlags = (): Option[] => fleetFlags().toSpliced(2, 0, workloadsFlag(), needsFlag(), hpaFlag());

export const searchFlags = (): Option[] => [
  new Option("--seed <n>", "for whatever is random (default: 0)").argParser(wholeNumber(Number.NEGATIVE_INFINITY)),
  new Option("--search-budget <times>", "search less or more, as 0.2 or 10 (default: 1)").argParser(numberOrPercentage),
];

/** The SDK's `PlanOptions`, and the engine. */
export const planFlags = (): Option[] => [
  policyFlag(),
  new Option("--optimize", "reorder and search for a fuller, cheaper plan"),
  preemptFlag(),
  new Option("--exclude <ids>", "nodes to stay off, as a,b").argParser(commaList),
  new Option("--prefer-hot-spares", "use hot spares first, not last"),
  new Option("--mix <file...>", "the workloads to expect, for policies that look ahead"),
  ...searchFlags(),
  engineFlag(),
];

/** Adds flags to a command, under the headings that its help shows. */
export function addFlags(command: Command, groups: Record<string, readonly Option[]>): Command {
  for (const [heading, flags] of Object.entries(groups)) {
    for (const flag of flags) command.addOption(flag.helpGroup(`${heading}:`));
  }
  return command;
}

/** The end of a command's help. */
export function examples(...lines: string[]): string {
  return ["", "Examples:", ...lines.map((line) => `  ${line}`)].join("\n");
}

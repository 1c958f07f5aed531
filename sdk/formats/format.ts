import type { Segments, Warning, WarningHandler } from "../model/errors.js";
import type { FleetDocument, Location, NodeSpec, Workload } from "../model/types.js";
import type { RepeatedKeyRule, Source, Spot } from "./source.js";

export type Kind = "fleet" | "workloads";

export interface Contents {
  fleet?: FleetDocument;
  workloads?: readonly Workload[];
  /** These are the messages about what was not checked in reading them. Only our own format keeps them. */
  unchecked?: readonly string[];
}

/** Measured figures are multiplied by these factors to become requests. */
export interface Headroom {
  /** Default: 1.2. */
  cpu?: number;
  /** Default: 1.25. */
  memory?: number;
}

export interface ReadSettings {
  headroom?: Headroom;
}

/** This says what will be asked of a fleet, so that a reader can, for one, leave out warnings that cannot matter. */
export interface Question {
  /** It is false where running replicas are neither moved nor preempted. Default: true. */
  disruptsRunning?: boolean;
  /** Says whether running replicas may have to leave the node. Default: they may leave any. */
  mayEmpty?: (node: NodeSpec) => boolean;
  /** A live cluster was asked for all the objects of these kinds, so one that it did not give does not exist. */
  listedKinds?: ReadonlySet<{ group: string; kind: string }>;
  /** It is false where there is no price list, so that no pool can select a type. Default: true. */
  buysNodes?: boolean;
  /** These are the ids of the workloads that will be placed. */
  declared?: ReadonlySet<string>;
  /** Returns the fleet's documents that are in our own format, since a manifest's request depends on their cards. */
  savedFleets?: () => readonly FleetDocument[];
  /** This says how many replicas an autoscaled workload has. Default: `current`, what runs within its bounds. */
  hpa?: "current" | "min" | "max";
}

/** Returns the fleet with the prices of some lists. */
export type Pricing = (fleet: FleetDocument, onWarning: WarningHandler) => FleetDocument;

/** A node or a workload that was read. */
export interface ReadEntry {
  id: string;
  at?: readonly Location[];
}

export type Warn = (code: string, message: string, mark?: Pick<Warning, "unchecked">) => void;

/** This marks a warning about something that could change the answer. */
export const UNCHECKED = { unchecked: true } as const;

/**
 * One way of writing fleets or workloads down; `list.ts` lists them all. A reader reports through its source, so
 * that `validate` sees every problem. A FleetfitError that it throws instead ends the reading, and gets the file's name.
 */
export interface Format<Name extends string = string> {
  readonly name: Name;
  /** Default: `refuse`. */
  readonly repeatedKeys?: RepeatedKeyRule;
  recognizes(source: Source): boolean;
  /** Returns what a source is read as when the caller does not say, as in `validate` and `convert`. */
  holds(source: Source): readonly Kind[];
  readFleet?(source: Source, question: Question): FleetDocument;
  readWorkloads?(source: Source, settings: ReadSettings & Question): Workload[];
  /** Finds a path into what was read, such as `running[2].at[0]`, in the source. `entry` is that `running[2]`. */
  spotOf?(source: Source, segments: Segments, entry?: ReadEntry): Spot | undefined;
  readonly writer?: Writer;
}

export interface Writer {
  readonly kinds: readonly Kind[];
  /** The writer is given valid contents, of its own kinds only. It warns of all that it leaves out. */
  write(contents: Contents, warn: Warn): string;
}

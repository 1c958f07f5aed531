// The results of a simulation. They hold no timings, so equal options give equal results.
import type { NodeReason, ReasonCount } from "../model/results.js";
import type { PolicyName } from "../model/types.js";
import type { SimulationKind } from "./options.js";

export interface FillSummary {
  /** Load is measured in this resource. */
  measure: "gpu" | "cpu";
  /** These two count replicas. */
  placed: number;
  unplaced: number;
  /**
   * These are fractions from 0 to 1. The entry for `measure` is the curve's last value, and the others are taken after
   * the last arrival.
   */
  utilization: Record<string, number>;
  /** This is the curve's value at a load of 100%, if the run gets that far. */
  atFullLoad?: number;
  /** These two give the fleet's size. `capacity` is in cards or in cores, as `measure` says. */
  nodes: number;
  capacity: number;
  /** This is the cost of the whole fleet. It is absent unless every node has a price. */
  costPerHour?: number;
}

export interface Stranded {
  reason: NodeReason;
  resource?: string;
  /** This names the capability or the GPU models that the nodes lack. */
  missing?: string;
  /** This is a fraction of the fleet's capacity. */
  share: number;
}

export interface FillDetail {
  /** This splits what is free of `measure` by the reason why workloads cannot use it, weighted by their load. */
  stranded: Stranded[];
  /** These are the nodes that have any of `measure`, in listed order, each with the fraction that is allocated. */
  nodes: { id: string; utilization: number }[];
}

export interface ReplaySummary {
  /** This is the time of the last event. */
  durationMs: number;
  /** These two count replicas. An unplaced one can never fit, or is still waiting after the last event. */
  placed: number;
  unplaced: number;
  /** A placed replica's wait is all the time that it spent queued or waiting for a node, also after a preemption. */
  waitMs: { median: number; p99: number; max: number };
  /** These are means over time, from 0 to 1. */
  utilization: Record<string, number>;
  /** This counts evictions, so a replica can count more than once. */
  preempted: number;
  /** These three describe elastic tiers: the nodes added, their mean lead time, and the nodes removed. */
  provisioned: number;
  leadMs: number;
  scaledIn: number;
  /** This is the total cost of all nodes, from their `costPerHour`. */
  cost: number;
  /** This is the most replicas that waited at one time. */
  peakWaiting: number;
  /** Where any `start` is a date, this is the earliest, which is time 0. */
  beginsAt?: string;
}

export interface ReplayGauges {
  utilization: Record<string, number>;
  /** This counts replicas. */
  waiting: number;
  nodes: number;
  costPerHour: number;
}

/** Each figure is a mean over the interval that begins at `timeMs`, and `peak` has its highest value there. */
export interface ReplayPoint extends ReplayGauges {
  timeMs: number;
  peak: ReplayGauges;
}

export interface FailuresSummary {
  /** These two describe the fleet with its workloads placed, before anything fails. */
  utilization: Record<string, number>;
  unplacedBefore: number;
  cases: number;
  /** This counts the cases in which every replica that was displaced or preempted was placed again. */
  survived: number;
  /** These two are the most and the mean of the cases' `unplaced`. */
  worstUnplaced: number;
  meanUnplaced: number;
  /** This counts the nodes, listed or provisioned, that lack the label. No case loses them. */
  unlabelled: number;
}

export interface FailureCase {
  /** These are the names of the lost nodes, racks or zones. */
  lost: string[];
  nodes: number;
  /**
   * These three count replicas: those that stopped, others that were evicted to make room for them, and those of
   * either kind that found no other node.
   */
  displaced: number;
  preempted: number;
  unplaced: number;
  /** These three describe the new nodes: their number, their cost, and the longest lead time. */
  provisioned: number;
  costPerHour: number;
  leadMs: number;
  /** These workloads have unplaced replicas. Only the 100 worst cases give `reasons`. */
  workloads: { workload: string; unplaced: number; reasons?: ReasonCount[] }[];
}

/** Each kind of run gives these results. */
export interface RunResults {
  fill: {
    summary: FillSummary;
    /** Entry i is the share of `measure` that is allocated when i% of the fleet's capacity has arrived. */
    curve: number[];
    detail?: FillDetail;
  };
  replay: {
    summary: ReplaySummary;
    /** The curve has at most 256 intervals of equal length. */
    curve: ReplayPoint[];
  };
  failures: {
    summary: FailuresSummary;
    /** The curve has the `unplaced` of each case. */
    curve: number[];
    /** The worst case comes first. */
    cases: FailureCase[];
  };
}

export interface Names {
  /** This is the workload set's name, or `workloads` for a plain list. */
  workloads: string;
  /** This is present only if `fleets` was given. */
  fleet?: string;
  policy: PolicyName;
}

export type Run<Kind extends SimulationKind = SimulationKind> = Names & { seed: number } & RunResults[Kind];

/** The mean and the extremes of one figure, over the seeds. */
export interface Range {
  mean: number;
  min: number;
  max: number;
}

export type Ranges<T> = T extends number ? Range : T extends object ? { [Key in keyof T]: Ranges<T[Key]> } : T;

/** The summaries of the runs that differ only in their seed, with a range for each number. */
export type Comparison<Kind extends SimulationKind = SimulationKind> = Names & Ranges<RunResults[Kind]["summary"]>;

export interface Simulation<Kind extends SimulationKind = SimulationKind> {
  runs: Run<Kind>[];
  policies: Comparison<Kind>[];
}

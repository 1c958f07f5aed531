// What users write about nodes and workloads alike: amounts, labels, selectors and taints.
import type { Quantity } from "./quantity.js";

export const POLICY_NAMES = [
  "binpack",
  "spread",
  "least-stranding",
  "fgd",
  "best-fit",
  "dot-product",
  "gpu-packing",
  "gpu-clustering",
  "random",
] as const;
export type PolicyName = (typeof POLICY_NAMES)[number];

/** `cpu` is in cores and `memory` in bytes; any other name is a resource too. */
export type Resources = Readonly<Record<string, Quantity>>;

/** Numbers and booleans stand for their text. */
export type LabelValue = string | number | boolean;
export type Labels = Readonly<Record<string, LabelValue>>;

export interface Condition {
  in?: readonly LabelValue[];
  /** `not` also matches a node that lacks the label. */
  not?: readonly LabelValue[];
  exists?: boolean;
  /** `gt` and `lt` are strict. A label passes only if it is an integer, and `resources.NAME` compares quantities. */
  gt?: Quantity;
  lt?: Quantity;
}

/** Every key must match. */
export type SelectorTerm = Readonly<Record<string, LabelValue | readonly LabelValue[] | Condition>>;

/** One term, or a list of which any one must match. */
export type Selector = SelectorTerm | readonly SelectorTerm[];

export type TaintEffect = "NoSchedule" | "PreferNoSchedule" | "NoExecute";

export interface Taint {
  key: string;
  value?: LabelValue;
  /** Default: `NoSchedule`. */
  effect?: TaintEffect;
}

export interface Toleration {
  /** With no key, `Exists` tolerates every taint. */
  key?: string;
  operator?: "Equal" | "Exists";
  value?: LabelValue;
  /** Default: every effect. */
  effect?: TaintEffect;
  /** Accepted as in Kubernetes; placement ignores it. */
  tolerationSeconds?: number;
}

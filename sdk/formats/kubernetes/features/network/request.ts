import type { Cause } from "../../warnings.js";

/** A set of pods asks to start together, and close to each other on the network. */
export interface NetworkRequest {
  /** These are the levels of `gang.topology`. */
  levels?: readonly string[];
  /** Only a node that has all of these labels is part of the network. */
  nodeKeys?: readonly string[];
  /** The network has no such level, so no pod will start. */
  isImpossible?: boolean;
  /** This many pods must start together. Default: all. */
  min?: number;
  doubts: readonly Cause[];
}

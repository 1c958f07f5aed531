// What every reader of a price list gives.
import type { LaunchMode } from "../../model/types.js";

/** A list says as much as it knows of a type. Sizes are in exact units: thousandths of a core, and bytes. */
export interface TypeFacts {
  cpu?: number;
  memory?: number;
  gpus?: number;
  gpuModel?: string;
  gpuMaker?: string;
  /** This is the memory of one card. */
  gpuMemory?: number;
  accelerators?: number;
  acceleratorModel?: string;
  arch?: string;
  maxPods?: number;
  allocatableCpu?: number;
  allocatableMemory?: number;
  /** Selectors can read these, such as `family` or `local-nvme`. */
  traits?: Record<string, string>;
}

export interface Price {
  launchMode: LaunchMode;
  costPerHour: number;
}

/** One type, in one region or zone if the list has those. */
export interface Listing {
  instanceType: string;
  region?: string;
  /** On AWS this may be a zone's id, such as `use1-az1`. */
  zone?: string;
  facts: TypeFacts;
  prices: Price[];
  line?: number;
}

export interface PriceList {
  listings: Listing[];
  /** It is undefined where the list does not say. */
  currency?: string;
}

/** Turns the names that lists give an architecture into those of Kubernetes. */
export function archOf(names: string): string {
  if (/arm64|aarch64|^arm$/i.test(names)) return "arm64";
  return /x86[_-]64|amd64|^x64$|^x86$/i.test(names) ? "amd64" : names.toLowerCase();
}

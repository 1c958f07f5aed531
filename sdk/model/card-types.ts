// The parts from which users describe MIG instances, and the links between cards.

/** One instance on a card whose MIG instances are fixed. */
export interface FixedInstance {
  profile: string;
  /** Default: a start at which all of the card's instances fit. */
  start?: number;
  /** Its UUID. */
  id?: string;
}

/** A line of `nvidia-smi mig -lgipp`: `{0,2,4}:2` is the starts 0, 2 and 4, and the size 2. */
export interface MigProfile {
  name: string;
  /** The number of memory slices that an instance takes. */
  size: number;
  starts: readonly number[];
}

/** The classes of `nvidia-smi topo -m`, best first. `NV2` is two bonded NVLinks. */
export type LinkClass = `NV${number}` | "PIX" | "PXB" | "PHB" | "NODE" | "SYS";

export interface GpuLink {
  /** The numbers of two cards. */
  cards: readonly number[];
  link: LinkClass;
}

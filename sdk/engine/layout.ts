// The one table of what the SDK and the Wasm kernel must agree on: records, policy numbers and constants.
//
// The SDK reads this file directly. The build generates the kernel's classes and constants from it
// (`scripts/build/kernel-layout.js`), and the kernel does not compile if its compiler lays a field out differently.
import { alignUp } from "../inventory/arena.js";
import { IDLE_CARD } from "../inventory/card-use.js";
import { MAX_IDLE_SHAPES } from "../inventory/idle-shapes.js";
import { WHOLE_CARD } from "../model/quantity.js";
import type { PolicyName } from "../model/types.js";

/** An address is a byte position in the arena. It takes four bytes, and 0 means "none". */
export type FieldType = "i32" | "f32" | "f64" | "address";
export type FieldTypes = Readonly<Record<string, FieldType>>;

type IndexesOf<Fields, Type> = { readonly [Name in keyof Fields as Fields[Name] extends Type ? Name : never]: number };

/**
 * A record's fields lie in the listed order, each aligned to its own size. `i32`, `f32` and `f64` give each field's
 * index in the arena's view of that type, counted from the record's start: `f64[(term >>> 3) + TERM.f64.units]`.
 */
export interface RecordLayout<Fields extends FieldTypes = FieldTypes> {
  readonly fields: Fields;
  /** The size is a multiple of 8, so that records can follow each other. */
  readonly bytes: number;
  readonly i32: IndexesOf<Fields, "i32" | "address">;
  readonly f32: IndexesOf<Fields, "f32">;
  readonly f64: IndexesOf<Fields, "f64">;
}

function layOut<const Fields extends FieldTypes>(fields: Fields): RecordLayout<Fields> {
  const views: Record<"i32" | "f32" | "f64", Record<string, number>> = { i32: {}, f32: {}, f64: {} };
  let end = 0;
  for (const [name, type] of Object.entries(fields)) {
    const size = type === "f64" ? 8 : 4;
    const offset = alignUp(end, size);
    views[type === "address" ? "i32" : type][name] = offset / size;
    end = offset + size;
  }
  return { fields, bytes: alignUp(end, 8), ...views } as RecordLayout<Fields>;
}

/** A query starts with this header. Its terms, card terms, card tests and model numbers follow it in memory. */
export const QUERY = layOut({
  policy: "i32",
  /** This points to the policy's own record. */
  parameters: "address",
  /** A block has 2 to this power slots. */
  blockShift: "i32",
  terms: "address",
  termsEnd: "address",
  cardsWanted: "i32",
  /** A card fits only if its availability is at least this. */
  minAvailability: "i32",
  // These four are the arrays of `CardAddresses`, but that a request may have an availability of its own.
  firstCard: "address",
  cardCount: "address",
  cardAvailability: "address",
  cardModel: "address",
  /** This points to a list of model numbers (i32). Without one, any model fits. */
  models: "address",
  modelsEnd: "address",
  cardTerms: "address",
  cardTermsEnd: "address",
  /** This points to a list of `CARD_TEST`. Without one, any labels fit. */
  cardTests: "address",
  cardTestsEnd: "address",
  /** This points to a value number (i32) for each card. If it is set, the cards must share one that is not 0. */
  together: "address",
  /** Under `random`, this makes one replica's costs differ from another's. */
  salt: "i32",
  /** This points to the array of `IdleShapes`, for the policies that score one node at a time. */
  idleShapes: "address",
  // These two are the arrays of `NumaColumns`. They are 0 unless the request must have one NUMA domain.
  firstDomain: "address",
  domainCount: "address",
  numaTerms: "address",
  numaTermsEnd: "address",
  /** This is the array of that name in `CardAddresses`. */
  cardNuma: "address",
  /** While the kernel tries a domain, it keeps here what `cardNuma` holds for that domain's cards. Otherwise this is 0. */
  wantedNuma: "i32",
});

/** The fields mean what those of `Term` in `query.ts` mean. */
export const TERM = layOut({ units: "f64", exact: "address", free: "address", inverse: "address", amount: "f32" });

/** `units` and `share` are those of `CardTerm` in `card-query.ts`. `free` and `size` point to an f64 for each card. */
export const CARD_TERM = layOut({ units: "f64", free: "address", size: "address", share: "f64" });

/** The request takes `units` of a resource, and `free` points to an f64 for each NUMA domain. */
export const NUMA_TERM = layOut({ units: "f64", free: "address" });

/** This is a `CardTest` of `card-query.ts`. Its exceptions (i32) follow it up to `end`, where the next test begins. */
export const CARD_TEST = layOut({ column: "address", passesByDefault: "i32", endsAlternative: "i32", end: "address" });

/** These are the parameters of `random`. */
export const RANDOM = layOut({ idHashes: "address" });

/** Every policy of the FGD paper reads these fields. `cpu` and `shares` point to the free amount (f64) of each slot. */
const GRADED = {
  cpuWanted: "f64",
  sharesWanted: "f64",
  cpu: "address",
  shares: "address",
  firstCard: "address",
  cardCount: "address",
  cardAvailability: "address",
  cardModel: "address",
  holderCardCount: "address",
} as const;

/** These are the parameters of the policies that measure a node against the fleet's largest. */
export const SCALED = layOut({ ...GRADED, largestCpu: "f64", largestShares: "f64" });

/** These are the parameters of `fgd`. `policies/fgd-tables.ts` and `fgd-grades.ts` describe the tables. */
export const FGD = layOut({
  ...GRADED,
  totalWeight: "f64",
  cpuLevels: "address",
  cpuLevelCount: "i32",
  modelClassOf: "address",
  modelClassCount: "i32",
  columnOf: "address",
  columns: "i32",
  oneCardWeights: "address",
  multiCardRequests: "address",
  multiCardCount: "i32",
  multiCardWeights: "address",
  thresholds: "address",
  leastGrades: "address",
  /** This points to scratch space for the free share (i32) of each card of the node that is being scored. */
  free: "address",
});

/** These are the parameters of `least-stranding`. `resourceCount` records of `STRANDING_RESOURCE` follow them. */
export const STRANDING = layOut({
  intact: "f64",
  /** The request takes this much of the per-card resource: in units, and in thousandths of the card's size. */
  cardUnits: "f64",
  cardShare: "f64",
  /** These two are 0 if the tables follow no per-card resource. */
  cardFree: "address",
  cardSize: "address",
  firstCard: "address",
  cardCount: "address",
  cardAvailability: "address",
  cardModel: "address",
  modelClassOf: "address",
  share: "i32",
  fillsCards: "i32",
  cardlessClass: "i32",
  cards: "address",
  surfaces: "address",
  cells: "address",
  resourceCount: "i32",
});

/** The request takes `units` of a resource, and `free` points to the free amount (f64) of each slot. */
export const STRANDING_RESOURCE = layOut({ units: "f64", free: "address" });

/** This describes one grid of values in the `cells` of `least-stranding`. */
export const SURFACE = layOut({
  firstCell: "f32",
  width: "f32",
  rowScale: "f32",
  columnScale: "f32",
  lastRow: "f32",
  lastColumn: "f32",
});

/** The two packing policies come first, so that one comparison tells them from the others. */
export const KERNEL_POLICY = {
  binpack: 0,
  spread: 1,
  random: 2,
  "best-fit": 3,
  "dot-product": 4,
  "gpu-packing": 5,
  "gpu-clustering": 6,
  fgd: 7,
  "least-stranding": 8,
} as const satisfies Record<PolicyName, number>;

/** Once this many bounds have proved too low, one pass over all blocks is cheaper than finding the next lowest. */
export const MAX_STALE_BOUNDS = 16;

/** `fgd` cuts the drops in fragmentation around 0 into buckets, each of which spans at most two grades. */
export const GRADE_BUCKET_WIDTH = 32;
export const GRADE_BUCKETS = 290;

/** The tables of `least-stranding` have an entry for each free share of a card, from none to all. */
export const CARD_LEVELS = WHOLE_CARD + 1;

/** The kernel gets a class for each of these records, and a constant with its size, such as `CARD_TERM_BYTES`. */
export const KERNEL_RECORDS = {
  QUERY,
  TERM,
  CARD_TERM,
  CARD_TEST,
  NUMA_TERM,
  RANDOM,
  SCALED,
  FGD,
  STRANDING,
  STRANDING_RESOURCE,
  SURFACE,
};

/** The kernel gets each of these as an i32 constant. */
export const KERNEL_CONSTANTS = {
  WHOLE_CARD,
  IDLE_CARD,
  MAX_IDLE_SHAPES,
  MAX_STALE_BOUNDS,
  GRADE_BUCKET_WIDTH,
  GRADE_BUCKETS,
  CARD_LEVELS,
};

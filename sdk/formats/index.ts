export type { Headroom } from "./format.js";
export type { FormatName } from "./list.js";
export { decodeNeeds, encodeNeeds, type NeedsRecord, summarizeNeeds } from "./needs/token.js";
export type { PriceFile } from "./prices/price-book.js";
export { type PriceOptions, withPrices } from "./prices/with-prices.js";
export { type ReadOptions, readFleet, readWorkloads } from "./read.js";
export { type WriteOptions, writeFleet, writeWorkloads } from "./write.js";

import * as v from "valibot";
import { FleetfitError, type WarningHandler } from "../../model/errors.js";
import { warningHandlerSchema } from "../../model/options.js";
import { fields, list, name, text } from "../../model/schema-parts.js";
import { fleetSchema } from "../../model/schemas.js";
import type { FleetDocument, NodeSpec } from "../../model/types.js";
import { parse } from "../../model/validate.js";
import { notice, Warnings } from "../kubernetes/warnings.js";
import { Source } from "../source.js";
import { withOwnKinds } from "./own-kinds.js";
import { PriceBook, type PriceFile } from "./price-book.js";
import { type RentedNode, rentedNodes } from "./rented.js";
import { Shop, UNKNOWN_ZONE } from "./shop.js";

export interface PriceOptions {
  /** Only this region's prices are read. Default: the regions that the fleet names. */
  region?: string;
  onWarning?: WarningHandler;
}

const filesSchema = list(fields({ text, name: v.optional(text) }));
const optionsSchema = fields({ region: v.optional(name), onWarning: v.optional(warningHandlerSchema) });

/** Returns the region of the nodes and tiers that name none. */
function usualRegion(book: PriceBook, nodes: readonly RentedNode[], { pools = [] }: FleetDocument): string | undefined {
  const listed = [...book.regions.keys()].sort();
  const buyers = [
    ...nodes.filter(({ instanceType }) => instanceType !== undefined),
    ...pools.flatMap(({ tiers }) => tiers.filter((tier) => tier.typeSelector ?? tier.candidateInstanceTypes)),
  ];
  const named = new Set(buyers.flatMap(({ region }) => region ?? []));
  if (named.size === 1) return [...named][0];
  if (listed.length <= 1 || buyers.every(({ region }) => region !== undefined)) return listed.at(0);
  const some = listed.slice(0, 4).join(", ") + (listed.length > 4 ? ", …" : "");
  const problem = `the price list has ${listed.length} regions (${some}), and the fleet does not say which it is in`;
  throw new FleetfitError("missing-key", `${problem}; choose one with --region, or the option "region"`);
}

/** Returns why the list's price is not the node's, or undefined if it is. */
function whyUnpriced(
  { node, instanceType, launchMode, region, ...place }: RentedNode,
  book: PriceBook,
): string | undefined {
  if (instanceType === undefined) return "it names no instance type";
  const facts = book.types.get(instanceType);
  if (!facts) return "its type is not in the price list";
  if (node.gpus?.length && facts.gpus === 0 && !facts.gpuModel) return "its type's price does not include its cards";
  if (book.priceOf(instanceType, { launchMode, region, ...place })) return undefined;
  return `the list has no ${launchMode} price for its type${region === undefined ? "" : ` in ${region}`}`;
}

function priceNode(rented: RentedNode, book: PriceBook, warnings: Warnings): NodeSpec {
  const { node, tier, instanceType } = rented;
  const listedType = tier?.typeSelector
    ? undefined
    : tier?.candidateInstanceTypes?.find((type) => type.instanceType === instanceType);
  const stated = node.costPerHour ?? listedType?.costPerHour;
  const problem = whyUnpriced(rented, book);
  const range = instanceType === undefined || problem ? undefined : book.priceOf(instanceType, rented);
  if (stated !== undefined) {
    const cause = notice(
      "own-price",
      "a node keeps the costPerHour that the fleet states, though the list has another",
      "node",
    );
    if (range && (stated < range.low || stated > range.high)) warnings.add(cause, node.id);
    return node;
  }
  if (!range) {
    if (tier?.kind !== "local-servers")
      warnings.add(notice("unpriced-node", `a node has no price, since ${problem}`, "node"), node.id);
    return node;
  }
  if (range.low < range.high) warnings.add(UNKNOWN_ZONE, node.id);
  return { ...node, instanceType, costPerHour: range.low };
}

/** The fleet must be well-formed. */
export function priceFleet<Document extends FleetDocument>(
  fleet: Document,
  files: readonly PriceFile[],
  { region, onWarning }: PriceOptions,
): Document {
  const book = new PriceBook(files, region, onWarning);
  const rented = rentedNodes(fleet);
  const usual = region ?? usualRegion(book, rented, fleet);
  const warnings = new Warnings("prices");
  const nodes = rented.map((each) => priceNode({ ...each, region: each.region ?? usual }, book, warnings));
  const shop = new Shop(book, rented, usual, warnings);
  const pools = fleet.pools?.map((pool) => shop.stock(pool));
  warnings.report(new Source("", undefined, { onWarning }));
  const priced = { ...fleet, nodes, ...(pools && { pools }) };
  return nodes.some(({ costPerHour }) => costPerHour !== undefined) ? withOwnKinds(priced) : priced;
}

/**
 * Returns the fleet with prices on its nodes, and with the types that its tiers select. `lists` is the text of one price
 * list, or several lists, which are joined by instance type. A fleet with no pool gets one that buys its own kinds of node.
 */
export function withPrices(
  fleet: FleetDocument,
  lists: string | readonly PriceFile[],
  options: PriceOptions = {},
): FleetDocument {
  const files = parse(filesSchema, typeof lists === "string" ? [{ text: lists }] : lists, ["lists"]);
  return priceFleet(parse(fleetSchema, fleet), files, parse(optionsSchema, options, ["options"]));
}

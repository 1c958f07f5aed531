import type { Pricing } from "../../sdk/formats/format.js";
import { FleetfitError } from "../../sdk/model/errors.js";
import type { PriceFlags } from "../flags.js";
import type { InputHost } from "./host.js";

/** Reads the `--prices` files, and returns the function that prices a fleet by them. */
export async function pricingFor({ prices, region }: PriceFlags, readText: InputHost["readText"]): Promise<Pricing> {
  if (prices === undefined) {
    if (region === undefined) return (fleet) => fleet;
    throw new FleetfitError(
      "missing-key",
      "--region chooses among the regions of a price list; give one with --prices",
    );
  }
  const files = await Promise.all(prices.map(readText));
  const { priceFleet } = await import("../../sdk/formats/prices/with-prices.js");
  return (fleet, onWarning) => priceFleet(fleet, files, { region, onWarning });
}

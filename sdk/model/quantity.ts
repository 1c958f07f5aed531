import { BoundedCache } from "./bounded-cache.js";
import { show } from "./errors.js";

/** A number, or a Kubernetes quantity such as `500m`, `1.5Gi`, `129M` or `1e3`. */
export type Quantity = number | string;

/** What is finer than the unit rounds up in a request and down in a node. */
export type Rounding = "up" | "down";

/** A whole card, in the thousandths that shares are held in. */
export const WHOLE_CARD = 1000;

export const MEBIBYTE = 2 ** 20;

/** Sizes are held in whole bytes; every other resource in thousandths. */
export function isSize(resource: string): boolean {
  // The commonest names are told without the pattern, which every amount of every pod would otherwise run.
  if (resource === "cpu" || resource === "pods") return false;
  if (resource === "limits.memory") return true;
  return resource === "memory" || resource === "disk" || /^(memory|network|hugepages)-|storage$/.test(resource);
}

/** Returns how many exact units make one of the model's units: 1 for a byte, and 1000 for a core or a count. */
export function scaleOf(resource: string): 1 | 1000 {
  return isSize(resource) ? 1 : 1000;
}

/** Converts exact units to cores, bytes or a count. */
export function fromUnits(units: number, resource: string): number {
  return units / scaleOf(resource);
}

/** Converts a quantity to exact units. The result is NaN if it is malformed or negative, and Infinity if too large. */
export function toUnits(quantity: Quantity, scale: 1 | 1000, rounding: Rounding): number {
  if (typeof quantity === "string") return textToUnits(quantity, scale, rounding);
  if (!(quantity >= 0)) return Number.NaN;
  if (quantity * scale > Number.MAX_SAFE_INTEGER) return Number.POSITIVE_INFINITY;
  // Adding zero turns -0 into 0.
  if (Number.isInteger(quantity)) return quantity * scale + 0;
  const nearest = Math.round(quantity * scale);
  if (nearest / scale === quantity && nearest < 1e15) return nearest;
  return parse(quantity.toPrecision(15), scale, rounding);
}

/** Fleets and batches repeat a few spellings very many times. There is one cache for each scale and rounding. */
const parsedTexts = Array.from({ length: 4 }, () => new BoundedCache<string, number>({ limit: 4096 }));

function textToUnits(text: string, scale: 1 | 1000, rounding: Rounding): number {
  if (text.length > LONGEST_QUANTITY) return Number.NaN;
  const cache = parsedTexts[(scale === 1 ? 0 : 2) + (rounding === "up" ? 0 : 1)];
  return cache.get(text) ?? cache.set(text, parse(text, scale, rounding));
}

const LONGEST_QUANTITY = 100;
const QUANTITY = /^\+?(?=\.?\d)(\d*)(?:\.(\d*))?(?:[eE]([+-]?\d+)|([KMGTPE])i|([numkMGTPE]))?$/;
const DECIMAL_SUFFIXES = "num kMGTPE";
/** Past this power of ten any quantity overflows or vanishes, so no larger one is worked out. */
const LARGEST_EXPONENT = 4 * LONGEST_QUANTITY;

function parse(text: string, scale: 1 | 1000, rounding: Rounding): number {
  const match = QUANTITY.exec(text);
  if (!match) return Number.NaN;
  const [, whole, fraction = "", exponent = "0", binary, decimal = " "] = match;
  const stated = Math.max(-LARGEST_EXPONENT, Math.min(LARGEST_EXPONENT, Number(exponent)));
  const power = stated + 3 * (DECIMAL_SUFFIXES.indexOf(decimal) - 3) - fraction.length;
  const shift = binary ? 10 * ("KMGTPE".indexOf(binary) + 1) : 0;
  const numerator = ((BigInt(whole + fraction) * BigInt(scale)) << BigInt(shift)) * 10n ** BigInt(Math.max(power, 0));
  const denominator = 10n ** BigInt(Math.max(-power, 0));
  const units = (rounding === "up" ? numerator + denominator - 1n : numerator) / denominator;
  return units > Number.MAX_SAFE_INTEGER ? Number.POSITIVE_INFINITY : Number(units);
}

/** Says why a value is not a quantity of this resource and what would be right, or returns undefined if it is one. */
export function quantityProblem(value: unknown, resource: string): string | undefined {
  const scale = scaleOf(resource);
  const units = typeof value === "number" || typeof value === "string" ? toUnits(value, scale, "up") : Number.NaN;
  if (units <= Number.MAX_SAFE_INTEGER) return undefined;
  if (units > 0) return `${show(value)} is too large; the most is 2^53 − 1 ${scale === 1 ? "bytes" : "thousandths"}`;
  const text = typeof value === "object" ? "" : String(value);
  if (text.startsWith("-")) return `${show(value)} is negative; use 0 or more`;
  const spelt = /^([\d.]{1,20}) ?([kmgtp])(i?)b?$/i.exec(text);
  if (spelt && scale === 1) {
    const [binary, decimal] = [`${spelt[2].toUpperCase()}i`, spelt[2].toUpperCase().replace("K", "k")];
    const choices = spelt[3]
      ? spelt[1] + binary
      : `${spelt[1]}${binary} (powers of 1024) or ${spelt[1]}${decimal} (of 1000)`;
    return `${show(value)} is not a quantity; write ${choices}`;
  }
  return `${show(value)} is not a quantity; use a number, or a form such as ${scale === 1 ? "512Mi or 1.5G" : "0.5 or 500m"}`;
}

const BINARY_SUFFIXES = ["", "Ki", "Mi", "Gi", "Ti", "Pi"];

/** Converts exact units to the shortest quantity that reads back as the same amount. */
export function toQuantity(units: number, resource: string): Quantity {
  if (!isSize(resource)) return units < 1e15 ? units / 1000 : `${units}m`;
  let step = 0;
  while (units > 0 && units % 1024 ** (step + 1) === 0) step++;
  return step === 0 ? units : `${units / 1024 ** step}${BINARY_SUFFIXES[step]}`;
}

/** Rounds an amount in the model's units for reading, as in `1.5` or `3.25Gi`. */
export function describeAmount(amount: number, resource: string): string {
  let step = 0;
  while (isSize(resource) && Math.abs(amount) >= 1024 ** (step + 1) && step < BINARY_SUFFIXES.length - 1) step++;
  return `${Number((amount / 1024 ** step).toFixed(step === 0 ? 3 : 2))}${BINARY_SUFFIXES[step]}`;
}

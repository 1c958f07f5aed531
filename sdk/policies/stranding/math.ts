// `Math.exp` and `Math.log` differ between runtimes in their last bits, and a plan must not. These use only + − × ÷.
const bits = new DataView(new ArrayBuffer(8));
const EXPONENT_BIAS = 1023;

/** Splits off a power of 2 and sums the Taylor series of the rest. `x` must lie between -700 and 700. */
export function exp(x: number): number {
  const twos = Math.round(x / Math.LN2);
  const rest = x - twos * Math.LN2;
  let sum = 1;
  for (let term = 10; term > 0; term--) sum = 1 + (sum * rest) / term;
  bits.setUint32(0, (twos + EXPONENT_BIAS) << 20);
  bits.setUint32(4, 0);
  return sum * bits.getFloat64(0);
}

/** Splits off the exponent and sums the artanh series of the rest. For 0 and infinity it gives about -709 and 710. */
export function log(x: number): number {
  bits.setFloat64(0, x);
  const high = bits.getUint32(0);
  bits.setUint32(0, (high & 0xfffff) | (EXPONENT_BIAS << 20));
  const near1 = bits.getFloat64(0) * Math.SQRT1_2;
  const ratio = (near1 - 1) / (near1 + 1);
  let sum = 0;
  for (let odd = 13; odd > 0; odd -= 2) sum = 1 / odd + sum * ratio * ratio;
  return ((high >>> 20) - EXPONENT_BIAS + 0.5) * Math.LN2 + 2 * ratio * sum;
}

export function clamp(value: number, low: number, high: number): number {
  return Math.max(low, Math.min(high, value));
}

export function sumOf<T>(items: readonly T[], value: (item: T, index: number) => number): number {
  return items.reduce((sum, item, index) => sum + value(item, index), 0);
}

/** Returns the mean in which each item weighs its `count`. */
export function meanOf<T extends { readonly count: number }>(
  items: readonly T[],
  value: (item: T, index: number) => number,
): number {
  return sumOf(items, (item, index) => item.count * value(item, index)) / sumOf(items, ({ count }) => count);
}

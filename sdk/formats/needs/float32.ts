// The token's `cpu` is a 32-bit float, read and written exactly as Rust does.

const DECIMAL = /^([+-]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:[eE]([+-]?\d+))?$/;
/** Times two to this power, every 32-bit float and every midpoint between two of them is a whole number. */
const SHIFT = 150;
const OVERFLOW = 2 ** 128;

const scaled = (value: number): bigint => BigInt(value * 2 ** SHIFT);

/** Parses the nearest 32-bit float, ties to even. The result is undefined if the text is no number or is too large. */
export function parseFloat32(text: string): number | undefined {
  const match = DECIMAL.exec(text);
  if (!match) return undefined;
  const [, sign, whole, fraction = "", exponent = "0"] = match;
  const double = Math.abs(Number(text));
  let nearest = Math.min(Math.fround(double), OVERFLOW);
  const mirrored = 2 * double - nearest;
  // Rounding twice goes wrong only where the first lands midway between two floats. There the digits decide.
  if (double < OVERFLOW && mirrored !== nearest && Math.fround(mirrored) === mirrored) {
    const power = Number(exponent) - fraction.length;
    const exact = (BigInt(whole + fraction) * 10n ** BigInt(Math.max(power, 0))) << BigInt(SHIFT);
    const midpoint = scaled(double) * 10n ** BigInt(Math.max(-power, 0));
    if (exact !== midpoint) nearest = exact > midpoint ? Math.max(nearest, mirrored) : Math.min(nearest, mirrored);
  }
  if (nearest === OVERFLOW) return undefined;
  return sign === "-" ? -nearest : nearest;
}

/** Writes the fewest digits that read back as the same 32-bit float, with no exponent. */
export function formatFloat32(value: number): string {
  const size = Math.abs(Math.fround(value));
  if (!Number.isFinite(size)) return String(value);
  let decimals = 0;
  while (parseFloat32(size.toExponential(decimals)) !== size) decimals++;
  const [mantissa, exponent] = size.toExponential(decimals).split("e");
  const digits = mantissa.replace(".", "");
  const point = Number(exponent) + 1;
  const sign = value < 0 || Object.is(value, -0) ? "-" : "";
  if (point <= 0) return `${sign}0.${"0".repeat(-point)}${digits}`;
  if (point >= digits.length) return sign + digits.padEnd(point, "0");
  return `${sign}${digits.slice(0, point)}.${digits.slice(point)}`;
}

/** Writes a positive 32-bit float to two decimals. Ties go to even, which `toFixed` does not do. */
export function formatHundredths(value: number): string {
  const exact = scaled(value) * 100n;
  const below = exact >> BigInt(SHIFT);
  const rounded = (exact + scaled(0.5) - 1n + (below % 2n)) >> BigInt(SHIFT);
  return `${rounded / 100n}.${String(rounded % 100n).padStart(2, "0")}`;
}

// Numbers as people read them. Intl is avoided: loading it takes longer than most plans do.

export function count(value: number): string {
  return String(value).replace(/\B(?=(\d{3})+$)/g, ",");
}

/** Writes a count with its noun: `1 node`, `1,523 nodes`. */
export function plural(value: number, one: string, many = `${one}s`): string {
  return `${count(value)} ${value === 1 ? one : many}`;
}

/** Writes a fraction as a percentage. Rounding never makes it 0% or 100%. */
export function percent(fraction: number): string {
  if (fraction > 0 && fraction < 0.001) return "<0.1%";
  return `${(fraction < 1 ? Math.min(99.9, 100 * fraction) : 100 * fraction).toFixed(1)}%`;
}

/** Writes a cost with no currency sign, since a fleet's costs may be in any currency. */
export function cost(perHour: number): string {
  const [whole, fraction] = perHour.toFixed(4).split(".");
  return `${count(Number(whole))}.${fraction.replace(/0{1,2}$/, "")}`;
}

/** Writes a duration as `45s`, `5m` or `1h30m`. */
export function duration(milliseconds: number): string {
  const seconds = Math.ceil(milliseconds / 1000);
  const parts = { h: Math.floor(seconds / 3600), m: Math.floor(seconds / 60) % 60, s: seconds % 60 };
  const spelt = Object.entries(parts).map(([unit, amount]) => (amount > 0 ? `${amount}${unit}` : ""));
  return spelt.join("") || "0s";
}

export const DAY_MS = 86_400_000;

/** Writes a duration as `duration` does, but in days once it reaches two: `149.3d`. */
export function longDuration(milliseconds: number): string {
  return milliseconds < 2 * DAY_MS ? duration(milliseconds) : `${Number((milliseconds / DAY_MS).toFixed(1))}d`;
}

/** Lists the first names and counts the rest: `a, b and 7 more`. */
export function firstFew(names: readonly string[], most: number): string {
  const rest = names.length - most;
  return rest > 1 ? `${names.slice(0, most).join(", ")} and ${count(rest)} more` : names.join(", ");
}

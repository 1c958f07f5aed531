/** Milliseconds, or text such as `90s`, `5m` or `1h30m`. */
export type Duration = number | string;

const UNIT_MS: Record<string, number> = { us: 0.001, ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const DURATION = /^(?:\d{1,16}(?:\.\d{1,16})?(?:us|ms|s|m|h|d)){1,6}$/;

/** Returns NaN if the value is not a duration. */
export function toMilliseconds(duration: Duration): number {
  if (typeof duration === "number") return duration >= 0 && Number.isFinite(duration) ? duration : Number.NaN;
  if (!DURATION.test(duration)) return Number.NaN;
  let total = 0;
  for (const [, amount, unit] of duration.matchAll(/([\d.]+)([a-z]+)/g)) total += Number(amount) * UNIT_MS[unit];
  return Number(total.toPrecision(15));
}

const ISO_TIME = /^(\d{4}-\d\d-\d\d)T\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:\d\d)$/;

/** Returns milliseconds since 1970, or NaN. The offset is required, or the time would depend on the machine. */
export function toInstant(text: string): number {
  const day = ISO_TIME.exec(text)?.[1];
  // Date.parse would read 30 February as a day in March.
  const exists = day !== undefined && new Date(day).toJSON()?.startsWith(day);
  return exists ? Date.parse(text) : Number.NaN;
}

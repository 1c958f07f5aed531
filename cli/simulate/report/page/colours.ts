/** This is the palette of Okabe and Ito, which colour-blind readers can tell apart, without its faint yellow. */
const SERIES = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#000000", "#7a5195", "#8c6d31"];

export const MUTED = "#cbd2d9";

export function seriesColour(index: number): string {
  return SERIES[index % SERIES.length];
}

/** Once the colours run out, lines are dashed. */
export function seriesDash(index: number): number[] {
  const round = Math.floor(index / SERIES.length);
  return round > 0 ? [8 / round, 3] : [];
}

/** Colours run from pale at 0 to dark at 1. Most values are small, so the low end is stretched. */
export function heatColour(value: number): string {
  const depth = Math.sqrt(value);
  return `hsl(${Math.round(45 - 45 * depth)} ${Math.round(35 + 45 * depth)}% ${Math.round(93 - 63 * depth)}%)`;
}

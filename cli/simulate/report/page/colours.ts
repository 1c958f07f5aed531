/** The first six are of the palette of Okabe and Ito, which colour-blind readers can tell apart. All suit both themes. */
const SERIES = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#808080", "#9467bd", "#a07d39"];

export const MUTED = "#8886";

export function seriesColour(index: number): string {
  return SERIES[index % SERIES.length];
}

/** Once the colours run out, lines are dashed. */
export function seriesDash(index: number): number[] {
  const round = Math.floor(index / SERIES.length);
  return round > 0 ? [8 / round, 3] : [];
}

/** Colours run from faint at 0 to strong at 1, on either theme. Most values are small, so the low end is stretched. */
export function heatColour(value: number): string {
  const depth = Math.sqrt(value);
  return `hsl(${Math.round(45 - 45 * depth)} ${Math.round(15 + 70 * depth)}% 48% / ${Math.round(16 + 84 * depth)}%)`;
}

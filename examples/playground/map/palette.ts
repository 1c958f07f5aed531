// Reads the colours of theme.css, for what is drawn on a canvas.
import { VERDICT } from "../solver/why.js";

const NAMES = ["surface", "sunken", "line", "track", "text", "muted", "accent", "danger"] as const;

export type Palette = Record<(typeof NAMES)[number], string> & { font: string };

export function colourOf(name: string): string {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

export function readPalette(): Palette {
  return Object.fromEntries([...NAMES, "font"].map((name) => [name, colourOf(name)])) as Palette;
}

export interface VerdictStyle {
  /** This is the name of a colour in theme.css. */
  colour: string;
  /** The mark tells verdicts apart without colour. */
  mark: string;
}

const REFUSAL_MARKS = "ABCD";

/** The commonest refusals have a colour each, and the rest share one. */
export function styleOf(verdict: number): VerdictStyle {
  if (verdict === VERDICT.notTried) return { colour: "track", mark: "" };
  if (verdict === VERDICT.chosen) return { colour: "chosen", mark: "★" };
  if (verdict === VERDICT.fits) return { colour: "fits", mark: "✓" };
  const rank = verdict - VERDICT.refused;
  if (rank >= REFUSAL_MARKS.length) return { colour: "refused-other", mark: "×" };
  return { colour: `refused-${rank}`, mark: REFUSAL_MARKS[rank] };
}

import type { JSX } from "preact";
import { type Picture, STATES } from "../solver/picture.js";
import { VERDICT, type Why } from "../solver/why.js";
import type { Scale } from "./layout.js";
import { styleOf } from "./palette.js";

export function Swatch({ verdict }: { verdict: number }): JSX.Element {
  const { colour, mark } = styleOf(verdict);
  return (
    <span class={`swatch ${colour}`} style={{ background: `var(--${colour})` }} aria-hidden="true">
      {mark}
    </span>
  );
}

export function describeVerdict({ refusals }: Why, verdict: number): string {
  return ["not tried", "chosen", "fits"][verdict] ?? refusals[verdict - VERDICT.refused].reason;
}

export function VerdictLegend({ why }: { why: Why }): JSX.Element {
  const verdicts = [...new Set(why.verdicts)].sort((a, b) => (a || Infinity) - (b || Infinity));
  return (
    <ul class="legend" aria-label="Legend">
      {verdicts.map((verdict) => (
        <li key={verdict}>
          <Swatch verdict={verdict} /> {describeVerdict(why, verdict)}
        </li>
      ))}
    </ul>
  );
}

export function FillLegend({ picture, scale }: { picture: Picture; scale: Scale }): JSX.Element {
  const isDots = scale.detail === "dot";
  const has = (state: (typeof STATES)[number]): boolean => picture.states.includes(STATES.indexOf(state));
  const entries = [
    isDots && ["ramp", "empty to full; zoom in for GPU cards"],
    !isDots && ["bars", "cpu and memory in use"],
    !isDots && picture.cards.length > 0 && ["cards", "each GPU card"],
    !isDots && picture.added.includes(1) && ["added", "new"],
    has("cordoned") && ["cordoned", "cordoned"],
    has("unreachable") && ["down", "down"],
  ].filter((entry) => entry !== false);
  return (
    <ul class={isDots ? "legend dots" : "legend"} aria-label="Legend">
      {entries.map(([key, words]) => (
        <li key={key}>
          <span class={`key ${key}`} /> {words}
        </li>
      ))}
    </ul>
  );
}

export function MarkLegend({ children }: { children: string }): JSX.Element {
  return (
    <ul class="legend" aria-label="Legend">
      <li>
        <Swatch verdict={VERDICT.chosen} /> {children}
      </li>
    </ul>
  );
}

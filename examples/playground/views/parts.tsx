// Several views share these small components.
import type { JSX } from "preact";
import { count } from "../../../cli/output/words.js";

export const ENGINE_NAMES = { wasm: "Wasm", js: "JS" };

export function milliseconds(ms: number): string {
  // Browsers blur their clocks to about this.
  if (ms < 0.1) return "<0.1 ms";
  return `${ms < 10 ? ms.toFixed(1) : count(Math.round(ms))} ms`;
}

/** Draws a bar beside a number that gives the same value. */
export function Meter({ share, muted }: { share: number; muted?: boolean }): JSX.Element {
  return (
    <span class={muted ? "meter muted" : "meter"} aria-hidden="true">
      <span class="level" style={{ width: `${100 * Math.min(1, share)}%` }} />
    </span>
  );
}

export function Failure({ error }: { error?: string }): JSX.Element | null {
  return error === undefined ? null : (
    <p class="failure" role="alert">
      {error}
    </p>
  );
}

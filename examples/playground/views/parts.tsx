// Several views share these small components.
import type { ComponentChildren, JSX, RefObject } from "preact";
import { useEffect, useRef } from "preact/hooks";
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

/** Scrolls the element into view whenever `cause` changes. On a phone, a tap's result is below the map. */
export function useReveal<T extends HTMLElement>(cause: unknown): RefObject<T | null> {
  const element = useRef<T>(null);
  useEffect(() => {
    if (cause !== undefined) element.current?.scrollIntoView({ block: "nearest" });
  }, [cause]);
  return element;
}

interface SearchProps {
  label: string;
  value: string;
  onInput(text: string): void;
}

export function Search({ label, value, onInput }: SearchProps): JSX.Element {
  return (
    <input
      type="search"
      placeholder={label}
      aria-label={label}
      value={value}
      onInput={(event) => onInput(event.currentTarget.value)}
    />
  );
}

export function matcherOf(typed: string): (name: string) => boolean {
  const wanted = typed.trim().toLowerCase();
  return (name) => name.toLowerCase().includes(wanted);
}

/** A line of a list has a name, perhaps with a note under it, and a figure at its right. */
export function Line({
  name,
  note,
  children,
}: {
  name: string;
  note?: string;
  children?: ComponentChildren;
}): JSX.Element {
  return (
    <>
      <span class="name">
        {name}
        {note && <small>{note}</small>}
      </span>
      {children !== undefined && <span class="figure wraps">{children}</span>}
    </>
  );
}

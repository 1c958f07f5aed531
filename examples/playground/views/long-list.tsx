import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { count } from "../../../cli/output/words.js";

const PAGE = 200;

interface Props<T> {
  label: string;
  items: readonly T[];
  /** This many items are shown until more are asked for. */
  first?: number;
  /** With this, the label is also shown above the list. */
  isTitled?: boolean;
  class?: string;
  children(item: T, index: number): ComponentChildren;
}

/** Shows the start of a list, and opens the rest a page at a time. An empty list shows nothing. */
export function LongList<T>({ label, items, first = 50, isTitled, children, ...props }: Props<T>): JSX.Element | null {
  const [shown, setShown] = useState(first);
  const list = useRef<HTMLUListElement>(null);
  // The keyboard goes on from the first item that was opened, since the button may have gone.
  useLayoutEffect(() => {
    const opened = shown > first ? (list.current?.children.item(shown - PAGE) as HTMLElement | null) : null;
    opened?.setAttribute("tabindex", "-1");
    opened?.focus({ preventScroll: true });
  }, [shown, first]);
  if (items.length === 0) return null;
  const rest = items.length - shown;
  return (
    <>
      {isTitled && <h3>{label}</h3>}
      <ul ref={list} class={props.class ?? "lines"} aria-label={label}>
        {items.slice(0, shown).map((item, index) => (
          <li key={index}>{children(item, index)}</li>
        ))}
      </ul>
      {rest > 0 && (
        <button type="button" class="more" onClick={() => setShown(shown + PAGE)}>
          {rest > PAGE ? `Show ${PAGE} more of ${count(rest)}` : `Show ${rest} more`}
        </button>
      )}
    </>
  );
}

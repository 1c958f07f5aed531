import type { JSX } from "preact";

interface Props<Name extends string> {
  label: string;
  names: readonly Name[];
  current: Name | undefined;
  onSelect(name: Name): void;
}

const STEP_OF_KEY: Record<string, number | undefined> = { ArrowLeft: -1, ArrowRight: 1 };

/** The tabs are one stop for the Tab key, and the arrow keys move among them. */
export function Tabs<Name extends string>({ label, names, current, onSelect }: Props<Name>): JSX.Element {
  const onKeyDown = ({ key, currentTarget }: KeyboardEvent, index: number): void => {
    const step = STEP_OF_KEY[key];
    if (!step) return;
    const next = (index + step + names.length) % names.length;
    onSelect(names[next]);
    (currentTarget as HTMLElement).parentElement?.querySelectorAll("button")[next].focus();
  };
  return (
    <div class="tabs" role="tablist" aria-label={label}>
      {names.map((name, index) => (
        <button
          key={name}
          type="button"
          role="tab"
          aria-selected={name === current}
          tabIndex={name === current ? 0 : -1}
          onClick={() => onSelect(name)}
          onKeyDown={(event) => onKeyDown(event, index)}
        >
          {name}
        </button>
      ))}
    </div>
  );
}

import type { JSX } from "preact";
import { useContext, useRef } from "preact/hooks";
import { PRESET_NAMES } from "../presets/index.js";
import { Theme } from "../theme.js";

/** An action is absent while it cannot be taken. */
interface Props {
  preset?: string;
  onPreset(name: string): void;
  onOpen(files: File[]): void;
  onUndo?(): void;
  onRedo?(): void;
  onLink(): void;
  onDownload?(): void;
  onToggleTheme(): void;
}

export function Header({ preset = "", ...actions }: Props): JSX.Element {
  const { onPreset, onOpen, onUndo, onRedo, onLink, onDownload, onToggleTheme } = actions;
  const chooser = useRef<HTMLInputElement>(null);
  const onChosen = ({ currentTarget: input }: { currentTarget: HTMLInputElement }): void => {
    if (input.files?.length) onOpen([...input.files]);
    input.value = "";
  };
  const isPreset = PRESET_NAMES.includes(preset);
  return (
    <header>
      <h1>
        fleetfit <span>playground</span>
      </h1>
      <label>
        Preset
        <select value={isPreset ? preset : ""} onChange={(event) => onPreset(event.currentTarget.value)}>
          {!isPreset && <option value="">Your files</option>}
          {PRESET_NAMES.map((name) => (
            <option key={name}>{name}</option>
          ))}
        </select>
      </label>
      <button type="button" onClick={() => chooser.current?.click()}>
        Open files…
      </button>
      <input ref={chooser} type="file" multiple hidden onChange={onChosen} />
      {/* A button that is disabled outright would drop the keyboard's focus at the last step. */}
      <div class="joined">
        <button
          type="button"
          title="Go back to the files that were open before"
          aria-disabled={!onUndo}
          onClick={onUndo}
        >
          Undo
        </button>
        <button type="button" aria-disabled={!onRedo} onClick={onRedo}>
          Redo
        </button>
      </div>
      <p class="promise">Nothing leaves this browser</p>
      <button type="button" onClick={onLink}>
        Share link
      </button>
      <button type="button" class="primary" disabled={!onDownload} onClick={onDownload}>
        Download plan
      </button>
      <button
        type="button"
        class="theme"
        aria-label="Dark theme"
        aria-pressed={useContext(Theme) === "dark"}
        onClick={onToggleTheme}
      />
    </header>
  );
}

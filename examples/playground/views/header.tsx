import type { JSX } from "preact";
import { useContext, useRef } from "preact/hooks";
import { POLICY_NAMES, type PolicyName } from "../../../sdk/model/types.js";
import { PRESETS } from "../presets/index.js";
import { Theme } from "../theme.js";

interface Props {
  preset?: string;
  policy: PolicyName;
  onPreset(name: string): void;
  onPolicy(policy: PolicyName): void;
  onOpen(files: File[]): void;
  /** This is absent while the current files have no plan. */
  onDownload?(): void;
  onToggleTheme(): void;
}

const option = (name: string): JSX.Element => <option key={name}>{name}</option>;

export function Header({ preset, policy, onPreset, onPolicy, onOpen, onDownload, onToggleTheme }: Props): JSX.Element {
  const chooser = useRef<HTMLInputElement>(null);
  const onChosen = ({ currentTarget: input }: { currentTarget: HTMLInputElement }): void => {
    if (input.files?.length) onOpen([...input.files]);
    input.value = "";
  };
  return (
    <header>
      <h1>
        fleetfit <span>playground</span>
      </h1>
      <label>
        Preset
        <select value={preset ?? ""} onChange={(event) => onPreset(event.currentTarget.value)}>
          {preset === undefined && <option value="">Your files</option>}
          {Object.keys(PRESETS).map(option)}
        </select>
      </label>
      <label>
        Policy
        <select value={policy} onChange={(event) => onPolicy(event.currentTarget.value as PolicyName)}>
          {POLICY_NAMES.map(option)}
        </select>
      </label>
      <button type="button" onClick={() => chooser.current?.click()}>
        Open files…
      </button>
      <input ref={chooser} type="file" multiple hidden onChange={onChosen} />
      <p class="promise">Nothing leaves this page</p>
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

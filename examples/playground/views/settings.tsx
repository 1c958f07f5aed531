import type { JSX } from "preact";
import { POLICY_NAMES, type PolicyName } from "../../../sdk/model/types.js";
import type { Settings } from "../project/project.js";
import type { FileRole } from "../solver/roles.js";

interface Props {
  settings: Settings;
  roles: readonly FileRole[];
  onChange(change: Settings): void;
}

/** These stand for the command's flags. Those that concern a kind of file appear once there is such a file. */
export function SettingsForm({ settings, roles, onChange }: Props): JSX.Element {
  const field = (key: "columns" | "region", label: string, placeholder: string): JSX.Element => (
    <label class="whole">
      {label}
      <input
        type="text"
        placeholder={placeholder}
        spellcheck={false}
        value={settings[key] ?? ""}
        onInput={(event) => onChange({ [key]: event.currentTarget.value })}
      />
    </label>
  );
  const hasTable = roles.some(({ format }) => format === "csv");
  return (
    <div class="settings">
      <label>
        Policy
        <select
          value={settings.policy ?? ""}
          onChange={(event) => onChange({ policy: (event.currentTarget.value || undefined) as PolicyName | undefined })}
        >
          <option value="">default</option>
          {POLICY_NAMES.map((name) => (
            <option key={name}>{name}</option>
          ))}
        </select>
      </label>
      <label>
        <input
          type="checkbox"
          checked={settings.preempt === true}
          onChange={(event) => onChange({ preempt: event.currentTarget.checked })}
        />
        Preempt
      </label>
      {(hasTable || settings.columns) && field("columns", "Columns", "cpu_num=cpu, mem=memory_gib")}
      {roles.some(({ role }) => role === "prices") && field("region", "Region", "the fleet's own")}
    </div>
  );
}

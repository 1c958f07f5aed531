import type { JSX } from "preact";
import { type EditorFile, ROLES, type Role } from "../project/project.js";
import { download } from "../project/transfer.js";
import type { FileProblem } from "../solver/load.js";
import type { FileRole } from "../solver/roles.js";

const ROLE_NAMES: Record<Role, string> = {
  fleet: "Fleet",
  workloads: "Workloads",
  both: "Fleet + workloads",
  prices: "Price list",
  unused: "Not used",
};

interface Props {
  files: readonly EditorFile[];
  roles: readonly FileRole[];
  errors: readonly FileProblem[];
  current: string | undefined;
  onShow(name: string): void;
  onRole(name: string, role: Role): void;
  onClose(name: string): void;
}

export function FileList({ files, roles, errors, current, onShow, onRole, onClose }: Props): JSX.Element {
  return (
    <ul class="files" aria-label="Open files">
      {files.map(({ name, text, role: chosen }) => {
        const role = chosen ?? roles.find((each) => each.name === name)?.role;
        return (
          <li key={name} data-role={role}>
            <button type="button" class="name" aria-pressed={name === current} onClick={() => onShow(name)}>
              {name}
              {errors.some(({ file }) => file === name) && <span class="flag" role="img" aria-label="has errors" />}
            </button>
            <select
              aria-label={`Role of ${name}`}
              value={role ?? ""}
              onChange={(event) => onRole(name, event.currentTarget.value as Role)}
            >
              {role === undefined && <option value="">Unknown</option>}
              {ROLES.map((each) => (
                <option key={each} value={each}>
                  {ROLE_NAMES[each]}
                </option>
              ))}
            </select>
            <button
              type="button"
              class="quiet"
              aria-label={`Download ${name}`}
              title="Download"
              onClick={() => download(name, text)}
            >
              ↓
            </button>
            <button
              type="button"
              class="quiet"
              aria-label={`Close ${name}`}
              title="Close"
              onClick={() => onClose(name)}
            >
              ×
            </button>
          </li>
        );
      })}
    </ul>
  );
}

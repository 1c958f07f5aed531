import { EditorView } from "@codemirror/view";
import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { EditorFile, Role } from "../project/project.js";
import type { FileProblem } from "../solver/load.js";
import type { FileRole } from "../solver/roles.js";
import { goToLine, markProblems, stateOf } from "./code.js";
import { FileList } from "./file-list.js";
import { LongList } from "./long-list.js";

interface Props {
  /** The editor reads their texts only once, and then reports each edit. */
  files: readonly EditorFile[];
  roles: readonly FileRole[];
  problems: readonly FileProblem[];
  onEdit(name: string, text: string): void;
  onRole(name: string, role: Role): void;
  onClose(name: string): void;
  /** The children are shown between the list of files and the text. */
  children: ComponentChildren;
}

/** A warning's message names its place itself. */
function titleOf({ severity, file = "Error", line }: FileProblem): string {
  if (severity === "warning") return "Warning";
  return line ? `${file}, line ${line}` : file;
}

export function Editor({ files, roles, problems, onEdit, onRole, onClose, children }: Props): JSX.Element {
  const host = useRef<HTMLDivElement>(null);
  const [views] = useState(
    () => new Map(files.map((file) => [file.name, new EditorView({ state: stateOf(file, onEdit) })])),
  );
  const [{ name, line }, show] = useState<{ name?: string; line?: number }>({ name: files.at(0)?.name });
  const view = name === undefined ? undefined : views.get(name);

  useLayoutEffect(() => {
    host.current?.replaceChildren(view?.dom ?? "");
  }, [view]);
  useLayoutEffect(() => {
    if (!view || line === undefined) return;
    goToLine(view, line);
    show({ name });
  }, [view, name, line]);
  useLayoutEffect(() => {
    if (view)
      markProblems(
        view,
        problems.filter(({ file }) => file === name),
      );
  }, [view, name, problems]);
  useLayoutEffect(
    () => () => {
      for (const each of views.values()) each.destroy();
    },
    [views],
  );

  const errors = problems.filter(({ severity }) => severity === "error");
  // Warnings belong to the answer. Those of a faulty file come first here, since they often explain its errors.
  const faulty = new Set(errors.map(({ file }) => file));
  const listed = [...problems.filter(({ severity, file }) => severity === "warning" && faulty.has(file)), ...errors];
  return (
    <section class="editor" aria-label="Files">
      <FileList
        files={files}
        roles={roles}
        errors={errors}
        current={name}
        onShow={(next) => show({ name: next })}
        onRole={onRole}
        onClose={onClose}
      />
      {children}
      <div ref={host} class="code" />
      <div class="problems" aria-live="polite" tabIndex={-1}>
        <LongList label="Problems" items={listed}>
          {(problem) => (
            <button
              type="button"
              class={problem.severity}
              onClick={() => show({ name: problem.file ?? name, line: problem.line })}
            >
              <strong>{titleOf(problem)}</strong>
              {problem.message}
            </button>
          )}
        </LongList>
      </div>
    </section>
  );
}

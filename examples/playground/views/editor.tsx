import { EditorView } from "@codemirror/view";
import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { count } from "../../../cli/output/words.js";
import type { EditorFile, FileProblem } from "../solver/load.js";
import { goToLine, markProblems, stateOf } from "./code.js";
import { Tabs } from "./tabs.js";

const MAX_PROBLEMS = 50;

interface Props {
  /** The editor reads these files only once. From then on, it has the newer text itself. */
  files: readonly EditorFile[];
  problems: readonly FileProblem[];
  onEdit(name: string, text: string): void;
  onClose(name: string): void;
}

export function Editor({ files, problems, onEdit, onClose }: Props): JSX.Element {
  const host = useRef<HTMLDivElement>(null);
  const [closing] = useState(() => new AbortController());
  const [views] = useState(
    () => new Map(files.map((file) => [file.name, new EditorView({ state: stateOf(file, onEdit, closing.signal) })])),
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
      closing.abort();
      for (const each of views.values()) each.destroy();
    },
    [views, closing],
  );

  const badge = (of: string): JSX.Element | false =>
    problems.some(({ file, severity }) => file === of && severity === "error") && (
      <span class="flag" role="img" aria-label="has errors" />
    );
  return (
    <section class="editor" aria-label="Files">
      <div class="editor-head">
        <Tabs
          label="Files"
          names={[...views.keys()]}
          current={name}
          onSelect={(next) => show({ name: next })}
          badge={badge}
        />
        {name !== undefined && (
          <button
            type="button"
            class="quiet"
            aria-label={`Close ${name}`}
            title="Close this file"
            onClick={() => onClose(name)}
          >
            ×
          </button>
        )}
      </div>
      <div ref={host} class="code" />
      <ul class="problems" aria-label="Problems" aria-live="polite">
        {problems.slice(0, MAX_PROBLEMS).map((problem) => (
          <li key={JSON.stringify(problem)}>
            <button
              type="button"
              class={problem.severity}
              onClick={() => show({ name: problem.file ?? name, line: problem.line })}
            >
              <strong>{headingOf(problem)}</strong>
              {problem.message}
            </button>
          </li>
        ))}
        {problems.length > MAX_PROBLEMS && <li class="more">and {count(problems.length - MAX_PROBLEMS)} more</li>}
      </ul>
    </section>
  );
}

/** A warning needs no file and line here, since its message has them. */
function headingOf({ severity, file, line }: FileProblem): string {
  if (severity === "warning") return "Warning";
  return [file ?? "Error", line && `line ${line}`].filter(Boolean).join(", ");
}

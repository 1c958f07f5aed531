import type { JSX } from "preact";
import { useCallback, useEffect, useState } from "preact/hooks";
import type { PolicyName } from "../../sdk/index.js";
import { downloadPlan, withOpened } from "./files.js";
import { PRESETS } from "./presets/index.js";
import { solver, useAnswer } from "./solver/client.js";
import type { EditorFile, FileProblem } from "./solver/load.js";
import type { Overview } from "./solver/overview.js";
import { Theme, useTheme } from "./theme.js";
import { DropZone } from "./views/drop-zone.js";
import { Editor } from "./views/editor.js";
import { Header } from "./views/header.js";
import { Results } from "./views/results.js";

/** A project is what was loaded. Edits change `files`; loading anew makes another `edition`, which resets the views. */
interface Project {
  preset?: string;
  edition: number;
  files: EditorFile[];
}

const [FIRST_PRESET] = Object.keys(PRESETS);
const NO_PROBLEMS: FileProblem[] = [];

export function App(): JSX.Element {
  const [theme, toggleTheme] = useTheme();
  const [project, setProject] = useState<Project>(() => ({
    preset: FIRST_PRESET,
    edition: 0,
    files: PRESETS[FIRST_PRESET](),
  }));
  const [policy, setPolicy] = useState<PolicyName>("binpack");
  const [refusal, setRefusal] = useState<string>();
  const { files, edition } = project;

  // The last plan that could be made stays on show while the files have errors. It is the one that the worker holds.
  const [shown, setShown] = useState<{ overview: Overview; edition: number }>();
  const { value, error, pending } = useAnswer(
    useCallback(async () => {
      const { problems, overview } = await solver.solve(files, policy);
      if (overview) setShown({ overview, edition });
      return { problems, isSolved: overview !== undefined };
    }, [files, policy, edition]),
  );
  const isStale = !pending && !value?.isSolved;
  useEffect(() => setRefusal(undefined), [files]);

  const start = (next: Omit<Project, "edition">): void =>
    setProject((last) => ({ ...next, edition: last.edition + 1 }));
  const open = (opened: File[]): void => {
    withOpened(files, opened).then(
      (next) => start({ files: next }),
      ({ message }: Error) => setRefusal(message),
    );
  };
  const edit = (name: string, text: string): void =>
    setProject((last) => ({ ...last, files: last.files.map((file) => (file.name === name ? { name, text } : file)) }));

  return (
    <Theme.Provider value={theme}>
      <Header
        preset={project.preset}
        policy={policy}
        onPreset={(preset) => start({ preset, files: PRESETS[preset]() })}
        onPolicy={setPolicy}
        onOpen={open}
        onDownload={pending || isStale ? undefined : downloadPlan}
        onToggleTheme={toggleTheme}
      />
      <main aria-busy={pending}>
        <section class="results" aria-label="Results">
          {(refusal ?? error) && (
            <p class="banner" role="alert">
              {refusal ?? error}
            </p>
          )}
          {isStale && !error && (
            <p class="banner" role="alert">
              The files have errors. This is the last plan that could be made.
            </p>
          )}
          {pending && shown?.edition !== edition && <p class="planning">Planning…</p>}
          {shown && <Results key={shown.edition} overview={shown.overview} />}
        </section>
        <Editor
          key={edition}
          files={files}
          problems={value?.problems ?? NO_PROBLEMS}
          onEdit={edit}
          onClose={(name) => start({ files: files.filter((file) => file.name !== name) })}
        />
      </main>
      <DropZone onDrop={open} />
    </Theme.Provider>
  );
}

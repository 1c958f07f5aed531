import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { presetProject } from "./presets/index.js";
import { useHistory } from "./project/history.js";
import { linkTo, takeLinkedProject } from "./project/link.js";
import { type EditorFile, type Project, withOpened } from "./project/project.js";
import { download, readOpened } from "./project/transfer.js";
import { solver } from "./solver/client.js";
import { usePlan } from "./solver/use-plan.js";
import { Theme, useTheme } from "./theme.js";
import { DropZone } from "./views/drop-zone.js";
import { Editor } from "./views/editor.js";
import { Header } from "./views/header.js";
import { Results } from "./views/results.js";
import { SettingsForm } from "./views/settings.js";
import { SharedLink } from "./views/share.js";

const NOT_KEPT = "This browser cannot keep these files, so a reload would lose your edits. Download what you change.";

export function App(): JSX.Element {
  const [theme, toggleTheme] = useTheme();
  const { project, edition, isKept, change, replace, undo, redo } = useHistory(presetProject);
  const { roles, problems, shown, status, error } = usePlan(project, edition);

  // A refusal or a link is about the project as it was then, so it goes with the next change.
  const [remark, setRemark] = useState<{ about: Project; refusal?: string; link?: string }>();
  const { refusal, link } = remark?.about === project ? remark : {};
  const refuse = ({ message }: Error): void => setRemark({ about: project, refusal: message });

  useEffect(() => {
    const follow = (): void => void takeLinkedProject().then((linked) => linked && replace(() => linked), refuse);
    follow();
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, [project]);

  const open = (opened: File[]): void =>
    void readOpened(opened).then((files) => replace((last) => withOpened(last, files)), refuse);
  const changeFile = (name: string, fields: Partial<EditorFile>): void =>
    change((last) => ({
      ...last,
      preset: undefined,
      files: last.files.map((file) => (file.name === name ? { ...file, ...fields } : file)),
    }));
  const close = (name: string): void =>
    replace(({ files, settings }) => ({ files: files.filter((file) => file.name !== name), settings, outages: [] }));
  const downloadPlan = async (): Promise<void> => download("plan.json", await solver.planFile());

  const firstError = problems.find(({ severity }) => severity === "error");
  const cause = error ?? [firstError?.file, firstError?.message].filter(Boolean).join(": ");
  const failure = status === "failed" && `${shown ? "This plan is out of date" : "There is no plan yet"}. ${cause}`;
  return (
    <Theme.Provider value={theme}>
      <Header
        preset={project.preset}
        onPreset={(preset) => replace(() => presetProject(preset))}
        onOpen={open}
        onUndo={undo}
        onRedo={redo}
        onLink={() => linkTo(project).then((href) => setRemark({ about: project, link: href }), refuse)}
        onDownload={status === "current" ? downloadPlan : undefined}
        onToggleTheme={toggleTheme}
      />
      <main aria-busy={status === "planning"}>
        <section class="results" aria-label="Results">
          {[refusal, !isKept && NOT_KEPT, failure].map(
            (text) =>
              text && (
                <p key={text} class="banner" role="alert">
                  {text}
                  {text === failure && firstError && (
                    <button type="button" onClick={() => document.querySelector<HTMLElement>(".problems")?.focus()}>
                      Show the problems
                    </button>
                  )}
                </p>
              ),
          )}
          {link && <SharedLink href={link} />}
          {status === "planning" && shown?.edition !== edition && <p class="planning">Planning…</p>}
          {shown && (
            <Results
              key={shown.edition}
              shown={shown}
              isStale={status !== "current"}
              outages={project.outages}
              onOutages={(outages) => change((last) => ({ ...last, outages }))}
            />
          )}
        </section>
        <Editor
          key={edition}
          files={project.files}
          roles={roles}
          problems={problems}
          onEdit={(name, text) => changeFile(name, { text })}
          onRole={(name, role) => changeFile(name, { role })}
          onClose={close}
        >
          <SettingsForm
            settings={project.settings}
            roles={roles}
            onChange={(fields) => change((last) => ({ ...last, settings: { ...last.settings, ...fields } }))}
          />
        </Editor>
      </main>
      <DropZone onDrop={open} />
    </Theme.Provider>
  );
}

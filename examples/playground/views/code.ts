// Sets up CodeMirror for fleet files.
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { yaml } from "@codemirror/lang-yaml";
import { HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { type Diagnostic, setDiagnostics } from "@codemirror/lint";
import { EditorState, type Line } from "@codemirror/state";
import { EditorView, keymap, lineNumbers } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import type { EditorFile } from "../project/project.js";
import type { FileProblem } from "../solver/load.js";

const colours = HighlightStyle.define([
  { tag: tags.propertyName, color: "var(--key)" },
  { tag: [tags.comment, tags.punctuation], color: "var(--muted)" },
]);

/** Tab is left alone, so that the keyboard can leave the editor. */
export function stateOf({ name, text }: EditorFile, onEdit: (name: string, text: string) => void): EditorState {
  const reportEdits = EditorView.updateListener.of(({ docChanged, state }) => {
    if (docChanged) onEdit(name, state.doc.toString());
  });
  const extensions = [
    lineNumbers(),
    history(),
    keymap.of([...defaultKeymap, ...historyKeymap]),
    yaml(),
    syntaxHighlighting(colours),
    EditorView.contentAttributes.of({ "aria-label": name, tabindex: "0" }),
    reportEdits,
  ];
  return EditorState.create({ doc: text, extensions });
}

/** The text may have become shorter since the line was reported. */
function lineOf({ state: { doc } }: EditorView, line: number): Line {
  return doc.line(Math.min(line, doc.lines));
}

export function markProblems(view: EditorView, problems: readonly FileProblem[]): void {
  const diagnostics = problems.flatMap(({ severity, message, line }): Diagnostic[] => {
    if (line === undefined) return [];
    const { from, to, text } = lineOf(view, line);
    return [{ from: from + Math.max(0, text.search(/\S/)), to, severity, message }];
  });
  view.dispatch(setDiagnostics(view.state, diagnostics));
}

export function goToLine(view: EditorView, line: number): void {
  const anchor = lineOf(view, line).from;
  view.dispatch({ selection: { anchor }, effects: EditorView.scrollIntoView(anchor, { y: "center" }) });
  view.focus();
}

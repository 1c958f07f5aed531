// Keeps the project, and those that it replaced, across reloads.
import { useCallback, useLayoutEffect, useState } from "preact/hooks";
import * as v from "valibot";
import { type Project, projectSchema } from "./project.js";

const KEY = "fleetfit-playground-1";
const MAX_UNDO = 20;
const SAVING_PAUSE_MS = 300;

const savedSchema = v.object({ past: v.array(projectSchema), present: projectSchema });
type Saved = v.InferOutput<typeof savedSchema>;

interface State extends Saved {
  future: Project[];
  /** This changes whenever the project is replaced, which resets the editor and the views. */
  edition: number;
  isChanged: boolean;
}

/** A tab reloads what it had itself, and a new tab starts from the latest of any. Naming a store throws if it is blocked. */
const STORES = [(): Storage => sessionStorage, (): Storage => localStorage];

function restore(): Saved | undefined {
  for (const store of STORES) {
    try {
      return v.parse(savedSchema, JSON.parse(store().getItem(KEY) ?? ""));
    } catch {
      // This store is empty, blocked or damaged, so the next is tried.
    }
  }
  return undefined;
}

/** Gives up the oldest undo steps until the rest fits. Returns false if not even the present project does. */
function saveIn(store: () => Storage, { past, present }: Saved): boolean {
  for (let steps = past.length; ; steps >>= 1) {
    try {
      store().setItem(KEY, JSON.stringify({ past: past.slice(past.length - steps), present }));
      return true;
    } catch {
      if (steps === 0) return false;
    }
  }
}

export interface History {
  project: Project;
  edition: number;
  /** It is false if a reload would lose the project. */
  isKept: boolean;
  /** Makes a small change. The editor undoes typing itself. */
  change(next: (last: Project) => Project): void;
  /** Replaces the project, in a way that `undo` takes back. */
  replace(next: (last: Project) => Project): void;
  undo?(): void;
  redo?(): void;
}

export function useHistory(first: () => Project): History {
  const [state, setState] = useState<State>(() => ({
    ...(restore() ?? { past: [], present: first() }),
    future: [],
    edition: 0,
    isChanged: false,
  }));
  const [isKept, setKept] = useState(true);

  useLayoutEffect(() => {
    if (!state.isChanged) return undefined;
    const past = [...state.past, ...state.future];
    const save = (): void => setKept(STORES.map((store) => saveIn(store, { past, present: state.present }))[0]);
    const timer = setTimeout(save, SAVING_PAUSE_MS);
    addEventListener("pagehide", save);
    return () => {
      clearTimeout(timer);
      removeEventListener("pagehide", save);
    };
  }, [state]);

  const step = useCallback((next: (last: State) => Pick<State, "past" | "present" | "future">): void => {
    setState((last) => ({ ...next(last), edition: last.edition + 1, isChanged: true }));
  }, []);
  const change = useCallback<History["change"]>(
    (next) => setState((last) => ({ ...last, present: next(last.present), isChanged: true })),
    [],
  );
  // What could have been redone may hold edits too, so it joins the past.
  const replace = useCallback<History["replace"]>(
    (next) =>
      step(({ past, present, future }) => ({
        past: [...past, ...future, present].slice(-MAX_UNDO),
        present: next(present),
        future: [],
      })),
    [step],
  );
  const undo = (): void =>
    step(({ past, present, future }) => ({
      past: past.slice(0, -1),
      present: past[past.length - 1],
      future: [present, ...future],
    }));
  const redo = (): void =>
    step(({ past, present, future: [next, ...future] }) => ({ past: [...past, present], present: next, future }));

  return {
    project: state.present,
    edition: state.edition,
    isKept,
    change,
    replace,
    undo: state.past.length > 0 ? undo : undefined,
    redo: state.future.length > 0 ? redo : undefined,
  };
}

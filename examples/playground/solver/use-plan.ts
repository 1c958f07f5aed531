import { useCallback, useMemo, useRef, useState } from "preact/hooks";
import type { Project, Question } from "../project/project.js";
import { solveInTurn, useAnswer } from "./client.js";
import type { FileProblem } from "./load.js";
import type { Overview } from "./overview.js";
import type { FileRole } from "./roles.js";

const TYPING_PAUSE_MS = 250;
const NOTHING_READ = { roles: [], problems: [] };

/** This is the last plan that could be made, which is the one that the worker holds. */
export interface Shown {
  overview: Overview;
  warnings: FileProblem[];
  question: Question;
  edition: number;
}

export interface PlanState {
  roles: FileRole[];
  problems: FileProblem[];
  shown?: Shown;
  /** The plan on show is for other files than the present ones unless this is `current`. */
  status: "current" | "planning" | "failed";
  error?: string;
}

/** Plans the project, and again after each change. While the user types, it waits for a pause. */
export function usePlan({ files, settings }: Project, edition: number): PlanState {
  const question = useMemo(() => ({ files, settings }), [files, settings]);
  const [shown, setShown] = useState<Shown>();
  const lastEdition = useRef<number>(undefined);
  const { value, error, pending } = useAnswer(
    useCallback(
      async (signal: AbortSignal) => {
        const pause = lastEdition.current === edition ? TYPING_PAUSE_MS : 0;
        lastEdition.current = edition;
        await new Promise((resolve) => setTimeout(resolve, pause));
        const { overview, roles, problems } = await solveInTurn(question, signal);
        if (overview) setShown({ overview, warnings: problems, question, edition });
        return { roles, problems, edition, isSolved: overview !== undefined };
      },
      [question, edition],
    ),
  );
  const { roles, problems } = value?.edition === edition ? value : NOTHING_READ;
  return { roles, problems, shown, error, status: pending ? "planning" : value?.isSolved ? "current" : "failed" };
}

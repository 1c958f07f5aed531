import { type Remote, wrap } from "comlink";
import { useEffect, useState } from "preact/hooks";
import type { Question } from "../project/project.js";
import type { Solution, Solver } from "./worker.js";

const startWorker = (): Worker => new Worker(new URL("./worker.js", import.meta.url), { type: "module" });

export const solver = wrap<Solver>(startWorker());

let lastSolve: Promise<unknown> = Promise.resolve();

/** Waits for the plan in hand, and then makes this one only if it is still wanted. So edits never queue up. */
export function solveInTurn(question: Question, signal: AbortSignal): Promise<Solution> {
  const solution = lastSolve.then(() => {
    signal.throwIfAborted();
    return solver.solve(question);
  });
  lastSolve = solution.catch(() => {});
  return solution;
}

/** Runs a long job on a thread of its own, so that it holds up no other answer, and ends the moment it is not wanted. */
export async function runApart<T>(
  question: Question,
  job: (own: Remote<Solver>) => Promise<T>,
  signal: AbortSignal,
): Promise<T> {
  const worker = startWorker();
  signal.addEventListener("abort", () => worker.terminate());
  const own = wrap<Solver>(worker);
  try {
    await own.prepare(question);
    return await job(own);
  } finally {
    worker.terminate();
  }
}

export interface Answer<T> {
  /** This is the latest answer. While `pending`, it belongs to an earlier question. */
  value?: T;
  error?: string;
  pending: boolean;
}

/** Asks again whenever `ask` changes, so make it with `useCallback`. An outdated question is aborted, and its answer dropped. */
export function useAnswer<T>(ask: (signal: AbortSignal) => Promise<T> | undefined): Answer<T> {
  const [answer, setAnswer] = useState<Omit<Answer<T>, "pending"> & { to?: unknown }>({});
  useEffect(() => {
    const asking = new AbortController();
    Promise.resolve(ask(asking.signal)).then(
      (value) => {
        if (!asking.signal.aborted) setAnswer({ value, to: ask });
      },
      (error: Error) => {
        if (!asking.signal.aborted) setAnswer({ error: error.message, to: ask });
      },
    );
    return () => asking.abort();
  }, [ask]);
  return { value: answer.value, error: answer.error, pending: answer.to !== ask };
}

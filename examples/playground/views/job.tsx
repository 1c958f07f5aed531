// A job is a long answer. It has a thread of its own, and ends when it is cancelled, outdated or no longer on show.
import type { Remote } from "comlink";
import type { JSX } from "preact";
import { useCallback, useState } from "preact/hooks";
import type { Question } from "../project/project.js";
import { runApart, useAnswer } from "../solver/client.js";
import type { Solver } from "../solver/worker.js";
import { Failure } from "./parts.js";

export type Job<T> = (own: Remote<Solver>, onProgress: (fraction: number) => void) => Promise<T>;

/** On a fleet larger than this, a search starts only when it is asked for. */
export const MAX_NODES_UNASKED = 1000;

export interface JobState<T> {
  /** This is never the answer to an earlier question. */
  value?: T;
  error?: string;
  isRunning: boolean;
  progress?: number;
  start(): void;
  cancel(): void;
}

/** A new `job` is a new question, so make it with `useCallback`. */
export function useJob<T>(question: Question, job: Job<T>, { startsAtOnce }: { startsAtOnce: boolean }): JobState<T> {
  const [lastOrder, setOrder] = useState<{ question: Question; job: Job<T>; runs: boolean }>();
  const [progress, setProgress] = useState<number>();
  const order = lastOrder?.question === question && lastOrder.job === job ? lastOrder : undefined;
  const runs = order?.runs ?? startsAtOnce;
  const { value, error, pending } = useAnswer(
    useCallback(
      (signal: AbortSignal) => {
        setProgress(undefined);
        return runs ? runApart(question, (own) => job(own, setProgress), signal) : undefined;
      },
      [question, job, order, runs],
    ),
  );
  return {
    ...(!pending && { value, error }),
    isRunning: runs && pending,
    progress,
    start: () => setOrder({ question, job, runs: true }),
    cancel: () => setOrder({ question, job, runs: false }),
  };
}

interface Props {
  job: JobState<unknown>;
  start: string;
  /** Without this label, a job that has its answer cannot be started again. */
  again?: string;
  doing: string;
}

export function JobStatus({ job, start, again, doing }: Props): JSX.Element {
  const label = job.isRunning ? "Cancel" : job.value === undefined ? start : again;
  return (
    <>
      <Failure error={job.error} />
      {label && (
        <div class="job">
          <button type="button" onClick={job.isRunning ? job.cancel : job.start}>
            {label}
          </button>
          {job.isRunning && <progress key={job.progress === undefined} value={job.progress} aria-label={doing} />}
        </div>
      )}
    </>
  );
}

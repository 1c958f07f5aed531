import { wrap } from "comlink";
import { useEffect, useState } from "preact/hooks";
import type { Solver } from "./worker.js";

export const solver = wrap<Solver>(new Worker(new URL("./worker.js", import.meta.url), { type: "module" }));

export interface Answer<T> {
  /** This is the latest answer. While `pending`, it belongs to an earlier question. */
  value?: T;
  error?: string;
  pending: boolean;
}

/** Asks again whenever `ask` changes, so make it with `useCallback`. An answer to an outdated question is dropped. */
export function useAnswer<T>(ask: () => Promise<T> | undefined): Answer<T> {
  const [answer, setAnswer] = useState<Omit<Answer<T>, "pending"> & { to?: unknown }>({});
  useEffect(() => {
    let isWanted = true;
    Promise.resolve(ask()).then(
      (value) => {
        if (isWanted) setAnswer({ value, to: ask });
      },
      (error: Error) => {
        if (isWanted) setAnswer({ error: error.message, to: ask });
      },
    );
    return () => {
      isWanted = false;
    };
  }, [ask]);
  return { value: answer.value, error: answer.error, pending: answer.to !== ask };
}

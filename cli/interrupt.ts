const STATUSES = { SIGHUP: 129, SIGINT: 130, SIGQUIT: 131, SIGTERM: 143 } as const;

/** Ctrl-C, Ctrl-\, a closed terminal, or a request to terminate. */
export class Interrupt extends Error {
  readonly status: number;

  constructor(signal: keyof typeof STATUSES) {
    super(signal);
    this.status = STATUSES[signal];
  }
}

/** While `work` lasts, an interrupt aborts its signal instead of killing the process, so that it can tidy up. */
export async function interruptibly<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const controller = new AbortController();
  // Node undoes nohup's setting when it starts. What remains of nohup is that no output goes to the terminal.
  const usesTerminal = process.stdout.isTTY || process.stderr.isTTY;
  const interrupt = (signal: keyof typeof STATUSES): void => {
    if (signal !== "SIGHUP" || usesTerminal) controller.abort(new Interrupt(signal));
  };
  // Not `once`: under npx one Ctrl-C arrives twice, from the terminal and from npm.
  for (const signal of Object.keys(STATUSES)) process.on(signal, interrupt);
  try {
    return await work(controller.signal);
  } finally {
    for (const signal of Object.keys(STATUSES)) process.off(signal, interrupt);
  }
}

import { type Logger, pino } from "pino";

/** Controllers and agents log lines of JSON to standard error. */
export function createLogger(level: string): Logger {
  return pino({ level, formatters: { level: (name) => ({ level: name }) } }, process.stderr);
}

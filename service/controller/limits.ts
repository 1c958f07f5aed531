/** docs/service.md lists these for users. */
export const SERVICE_LIMITS = {
  bodyBytes: 2 ** 20,
  tasksPerJob: 10_000,
  /** A stream is a request that stays open: for events, a log, a file or a key's next value. */
  streamsPerCaller: 64,
  streams: 2048,
  /** One page of a list may have this many entries. */
  page: 10_000,
  tokensPerUser: 100,
  /** One status key's value may be this long, as JSON. A job's keys are all written again when one of them changes. */
  keyBytes: 2 ** 16,
} as const;

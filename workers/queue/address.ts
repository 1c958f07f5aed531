import { QueueError } from "./queue-error.js";

export interface Address {
  /** This is the host and port, which is all of the URL that a message may show. */
  readonly shown: string;
  readonly host: string;
  readonly port: number;
  readonly database: number;
  readonly isSecure: boolean;
  readonly username: string | undefined;
  readonly password: string | undefined;
}

/** No part of a bad URL is quoted, since any part of it may be the password. */
function malformed(problem: string): QueueError {
  return new QueueError(
    `the queue's URL ${problem}; write redis://[[user]:password@]host[:port][/database], with a password's / ? # % as %2F %3F %23 %25`,
  );
}

function decode(part: string): string | undefined {
  try {
    return decodeURIComponent(part) || undefined;
  } catch {
    throw malformed("has a stray %");
  }
}

/** The password may come from the environment instead, which keeps it out of the list of processes. */
export function parseAddress(text: string): Address {
  if (!/^rediss?:\/\//i.test(text)) throw malformed("does not start with redis:// or rediss://");
  if (!URL.canParse(text)) throw malformed("cannot be read");
  const { protocol, hostname, port, pathname, search, hash, username, password } = new URL(text);
  if (hostname === "") throw malformed("names no host");
  if (!/^(\/\d{0,5})?$/.test(pathname + search + hash))
    throw malformed("has more than a database's number after the host");
  return {
    shown: `${hostname}:${port || 6379}`,
    host: hostname.replace(/^\[(.*)\]$/, "$1"),
    port: Number(port || 6379),
    database: Number(pathname.slice(1)),
    isSecure: protocol === "rediss:",
    username: decode(username),
    password: decode(password) ?? (process.env.FLEETFIT_QUEUE_PASSWORD || undefined),
  };
}

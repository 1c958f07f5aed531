// The needs token of alpha-c-mesh. Its text, errors included, matches that project's byte for byte.
import { own } from "../../model/dictionary.js";
import { FleetfitError } from "../../model/errors.js";
import { checkLimit, LIMITS } from "../../model/limits.js";
import { formatFloat32, formatHundredths, parseFloat32 } from "./float32.js";

/**
 * A record has a token's values under the token's own keys. A term is a backend, `host:NAME`, `arch:A` or `system:K`.
 */
export interface NeedsRecord {
  /** The program can run on any one of these backends. */
  b: readonly string[];
  /** The machine must have this CPU architecture. */
  ar: string | null;
  /** The machine must have at least this much memory in total, in MiB. */
  mm: number;
  /** The program prefers machines that match these terms. */
  pf: readonly string[];
  /** The program must stay off machines that match these terms. */
  av: readonly string[];
  /** The program runs this many copies. */
  r: number | "all";
  sp: "pack" | "spread";
  /** A copy runs on each machine that runs the program of this name. */
  co: string | null;
  /** The program feeds these other programs. */
  fd: readonly string[];
  /** The program belongs to this lockstep group. */
  g: string | null;
  /** The group has this many members; 0 means every machine that qualifies. */
  gs: number;
  /** Machines that match these terms may join the group. */
  gm: readonly string[];
  /** The program has this priority. */
  pr: number;
  /** Each copy needs this many cores. */
  cpu: number;
  /** Each copy needs this many MiB of memory. */
  mem: number;
  /** A copy moves with its state, by a restart, or never. */
  mg: "state" | "restart" | "never";
  /** The copies run in lockstep if this is true. */
  ls: boolean;
  /** The program's view has this many bytes. */
  vb: number;
  /** A GPU block has this many warps. */
  w: number;
  /** A GPU block has this many bytes of shared memory. */
  sh: number;
}

export type NeedsKey = keyof NeedsRecord;

interface Codec<T> {
  /** Error messages use this to describe a valid value. */
  right: string;
  /** Returns undefined for a bad value. */
  read(text: string): T | undefined;
  write(value: T): string;
}

const ESCAPES: Record<string, string> = { '"': '\\"', "\\": "\\\\", "\t": "\\t", "\r": "\\r", "\n": "\\n" };

function quote(text: string): string {
  return `"${text.replace(/["\\\p{Cc}]/gu, (char) => ESCAPES[char] ?? `\\u{${char.charCodeAt(0).toString(16)}}`)}"`;
}

function whole(least: number, most: number): Codec<number> {
  const form = least < 0 ? /^[+-]?\d+$/ : /^\+?\d+$/;
  return {
    right: `a whole number from ${least} to ${most}`,
    // Adding zero turns -0 into 0.
    read: (text) => (form.test(text) && Number(text) >= least && Number(text) <= most ? Number(text) + 0 : undefined),
    write: String,
  };
}

export const BACKENDS = ["cuda", "metal", "wasm", "native"];
const systemNumber = whole(0, 7);

/** Returns a term in its canonical spelling, or undefined if the text is no term. */
export function readTerm(text: string): string | undefined {
  if (BACKENDS.includes(text) || /^(?:host|arch):./s.test(text)) return text;
  const system = text.startsWith("system:") ? systemNumber.read(text.slice("system:".length)) : undefined;
  return system === undefined ? undefined : `system:${system}`;
}

function badTerm(text: string): never {
  const right = `a backend (${BACKENDS.join(", ")}), "host:NAME", "system:K" or "arch:A"`;
  throw new FleetfitError("invalid-value", `${quote(text)}: ${right}`);
}

const u32 = whole(0, 2 ** 32 - 1);
const optionalText: Codec<string | null> = {
  right: "text",
  read: (text) => (text === "-" ? null : text),
  write: (value) => value ?? "-",
};
const words: Codec<readonly string[]> = {
  right: "words",
  read: (text) => (text === "-" ? [] : text.split(",")),
  write: (value) => (value.length === 0 ? "-" : [value].flat().join(",")),
};
const terms: Codec<readonly string[]> = {
  ...words,
  read: (text) => words.read(text)?.map((word) => readTerm(word) ?? badTerm(word)),
};

const CODECS: { [Key in NeedsKey]: Codec<NeedsRecord[Key]> } = {
  b: words,
  ar: optionalText,
  mm: u32,
  pf: terms,
  av: terms,
  r: { right: `all, or ${u32.right}`, read: (text) => (text === "all" ? text : u32.read(text)), write: String },
  sp: { right: "pack or spread", read: (text) => (text === "pack" ? text : "spread"), write: String },
  co: optionalText,
  fd: words,
  g: optionalText,
  gs: u32,
  gm: terms,
  pr: whole(-(2 ** 31), 2 ** 31 - 1),
  cpu: { right: "a number of cores, such as 0.5", read: parseFloat32, write: formatFloat32 },
  mem: u32,
  mg: {
    right: "state, restart or never",
    read: (text) => (["state", "restart", "never"] as const).find((way) => way === text),
    write: String,
  },
  ls: { right: "0 or 1", read: (text) => text === "1", write: (value) => (value ? "1" : "0") },
  vb: u32,
  w: whole(1, 32),
  sh: u32,
};

export const NEEDS_KEYS = Object.keys(CODECS) as NeedsKey[];

export function defaultNeeds(): NeedsRecord {
  // biome-ignore format: laid out like the token
  return {
    b: ["cuda"], ar: null, mm: 0, pf: [], av: [], r: "all", sp: "spread", co: null, fd: [], g: null,
    gs: 0, gm: [], pr: 0, cpu: 0, mem: 0, mg: "state", ls: false, vb: 0, w: 1, sh: 0,
  };
}

export function writeValue<Key extends NeedsKey>(needs: NeedsRecord, key: Key): string {
  return CODECS[key].write(needs[key]);
}

/** Sets one value from its text. */
export function readValue(needs: NeedsRecord, key: string, text: string): void {
  const codec: Codec<unknown> | undefined = own<Codec<unknown>>(CODECS, key);
  if (!codec) {
    throw new FleetfitError("unknown-key", `needs: unknown key ${quote(key)}; use one of ${NEEDS_KEYS.join(", ")}`);
  }
  const value = text.includes(";") ? undefined : codec.read(text);
  if (value === undefined) {
    const right = text.includes(";") ? "a value with no semicolon" : codec.right;
    throw new FleetfitError("invalid-value", `needs: ${key}=${quote(text)}; use ${right}`);
  }
  Object.assign(needs, { [key]: value });
}

/** Reads the 20 values of a token such as `b=cuda;r=2;cpu=0.5;mem=64`. */
export function decodeNeeds(token: string): NeedsRecord {
  if (typeof token !== "string") throw new FleetfitError("invalid-value", "needs: a token is text, such as r=2;cpu=1");
  checkLimit(token.length, LIMITS.tokenBytes, "bytes in one needs token");
  const needs = defaultNeeds();
  for (const piece of token.split(";")) {
    const equals = piece.indexOf("=");
    if (equals < 0) throw new FleetfitError("syntax", `needs: ${quote(piece)}; write KEY=VALUE between semicolons`);
    readValue(needs, piece.slice(0, equals), piece.slice(equals + 1));
  }
  return needs;
}

/** Checks a record that a caller may have made by hand, and fills in its defaults, as if it were read from a token. */
function complete(given: Partial<NeedsRecord>): NeedsRecord {
  const needs = defaultNeeds();
  for (const [key, value] of Object.entries(given)) {
    if (value === undefined) continue;
    readValue(needs, key, value === null ? "-" : (own<Codec<unknown>>(CODECS, key)?.write(value) ?? ""));
  }
  return needs;
}

/** Writes the canonical token, which has all 20 keys in order. A value that is left out has its default. */
export function encodeNeeds(record: Partial<NeedsRecord>): string {
  const needs = complete(record);
  return NEEDS_KEYS.map((key) => `${key}=${writeValue(needs, key)}`).join(";");
}

/** Writes one line for people, such as `replicas 2 backends cuda cpu 0.50 mem_mb 64 view 0 KiB migrate state`. */
export function summarizeNeeds(record: Partial<NeedsRecord>): string {
  const { b, ar, mm, pf, av, r, sp, co, g, gs, gm, pr, cpu, mem, mg, vb, w, sh } = complete(record);
  const parts = [
    `replicas ${r}`,
    sp === "pack" && "pack",
    `backends ${b}`,
    ar !== null && `arch ${ar}`,
    mm > 0 && `min_mem_mb ${mm}`,
    pf.length > 0 && `prefer ${pf}`,
    av.length > 0 && `avoid ${av}`,
    co !== null && `colocate_with ${co}`,
    g !== null && `group ${g} size ${gs} members ${words.write(gm)}`,
    pr !== 0 && `priority ${pr}`,
    cpu > 0 && `cpu ${formatHundredths(cpu)}`,
    mem > 0 && `mem_mb ${mem}`,
    `view ${Math.ceil(vb / 1024)} KiB`,
    (w !== 1 || sh !== 0) && `node ${w} warps, ${sh} shared bytes`,
    `migrate ${mg}`,
  ];
  return parts.filter(Boolean).join(" ");
}

// Scans for what JSON.parse does not tell: how many keys the text has, and where things are.
import type { Segments } from "../../model/errors.js";
import type { Outline } from "./outline.js";

const [QUOTE, BACKSLASH, COLON, SPACE] = [...'"\\: '].map((character) => character.charCodeAt(0));

/** The offset of the quote that closes the string opened at `start`, or the text's length. */
function closingQuote(text: string, start: number): number {
  for (let end = text.indexOf('"', start + 1); end >= 0; end = text.indexOf('"', end + 1)) {
    let before = end - 1;
    while (text.charCodeAt(before) === BACKSLASH) before--;
    if ((end - before) % 2 === 1) return end;
  }
  return text.length;
}

function skipSpace(text: string, start: number): number {
  let at = start;
  while (text.charCodeAt(at) <= SPACE) at++;
  return at;
}

/** A string may open after these characters and after a space, and a quote after a backslash may be escaped. */
const DOUBTFUL = new Uint8Array(128).fill(1, 0, SPACE + 1);
for (const character of "{[,:\\") DOUBTFUL[character.charCodeAt(0)] = 1;

/** Returns the end of the string that holds `at`, or -1 if none does. No string is open at `from`. */
function endOfStringAround(text: string, from: number, at: number): number {
  for (let open = text.indexOf('"', from); open >= 0 && open < at; open = text.indexOf('"', from)) {
    from = closingQuote(text, open) + 1;
    if (from > at) return from;
  }
  return -1;
}

/** The number of keys in valid JSON, repeated ones included. It looks for colons, which are far fewer than quotes. */
export function countKeys(text: string): number {
  let keys = 0;
  let outside = 0;
  for (let colon = text.indexOf(":"); colon >= 0; colon = text.indexOf(":", Math.max(colon + 1, outside))) {
    const before = text.charCodeAt(colon - 1);
    if (before !== QUOTE && before > SPACE) continue;
    const followsKey = before === QUOTE && !DOUBTFUL[text.charCodeAt(colon - 2) & 127];
    const end = followsKey ? -1 : endOfStringAround(text, outside, colon);
    if (end < 0) keys++;
    outside = end < 0 ? colon : end;
  }
  return keys;
}

/** Calls `visit` with each bracket, comma and key (which ends at `end`) from `start` on, until it returns true. */
function scan(text: string, start: number, visit: (mark: string, at: number, end: number) => boolean): void {
  for (let at = start; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) {
      const end = closingQuote(text, at) + 1;
      if (text.charCodeAt(skipSpace(text, end)) === COLON && visit("key", at, end)) return;
      at = end - 1;
    } else if (code > SPACE && "{}[],".includes(text[at]) && visit(text[at], at, at + 1)) return;
  }
}

const DEPTH_CHANGE: Record<string, number> = { "{": 1, "[": 1, "}": -1, "]": -1, ",": 0, key: 0 };

/** Finds where each of several values in a row starts, as in JSON Lines or the output of jq. */
export function valueStarts(text: string): number[] {
  const starts: number[] = [];
  let depth = 0;
  scan(text, 0, (mark, at) => {
    if (depth === 0 && DEPTH_CHANGE[mark] > 0) starts.push(at);
    depth += DEPTH_CHANGE[mark];
    return false;
  });
  return starts;
}

/** The repeated keys of the valid value at `start`. */
export function findRepeatedKeys(text: string, start: number): { segments: Segments; offset: number }[] {
  const repeated: { segments: Segments; offset: number }[] = [];
  const open: { step: string | number; keys: Set<string> }[] = [];
  scan(text, start, (mark, at, end) => {
    const inner = open[open.length - 1];
    if (DEPTH_CHANGE[mark] > 0) open.push({ step: 0, keys: new Set() });
    else if (DEPTH_CHANGE[mark] < 0) open.pop();
    else if (mark === "key") {
      const key: string = JSON.parse(text.slice(at, end));
      inner.step = key;
      if (inner.keys.has(key)) repeated.push({ segments: open.map(({ step }) => step), offset: at });
      inner.keys.add(key);
    } else if (typeof inner.step === "number") inner.step++;
    return open.length === 0;
  });
  return repeated;
}

/** The outline of the valid value at `start`. A level is scanned when it is first asked for. */
export function outlineJson(text: string, start: number, offset = start): Outline {
  let children: Map<string | number, Outline> | undefined;
  return { offset, children: () => (children ??= findChildren(text, start)) };
}

function findChildren(text: string, start: number): Map<string | number, Outline> {
  const children = new Map<string | number, Outline>();
  const isList = text[start] === "[";
  if (!isList && text[start] !== "{") return children;
  let depth = 0;
  scan(text, start, (mark, at, end) => {
    depth += DEPTH_CHANGE[mark];
    if (depth === 1 && mark === "key") {
      const value = skipSpace(text, skipSpace(text, end) + 1);
      children.set(JSON.parse(text.slice(at, end)), outlineJson(text, value, at));
    } else if (depth === 1 && isList && DEPTH_CHANGE[mark] >= 0) {
      children.set(children.size, outlineJson(text, skipSpace(text, end)));
    }
    return depth === 0;
  });
  return children;
}

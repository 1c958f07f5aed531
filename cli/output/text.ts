// Text for a terminal. Whatever a user wrote passes through `safe` before it is printed.
import stringWidth from "fast-string-width";

/** This matches control characters, which a terminal obeys, and the marks that break a line or turn its direction. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what must not get through
const UNSAFE = /[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g;

/** Returns the text on one line, with each unsafe character escaped as in JSON: `\u001b`. */
export function safe(text: string): string {
  return text.replace(UNSAFE, (mark) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/**
 * Hides the password of any URL. After a mistyped flag, an error may quote a URL as a file name or an unknown option.
 */
export function withoutPasswords(text: string): string {
  return text.replace(/((?:rediss?|postgres(?:ql)?):\/\/).*@/gi, "$1***@");
}

export function safeLines(text: string): string {
  return text.split("\n").map(safe).join("\n");
}

/** Returns how many columns the text takes on the screen. */
export function widthOf(text: string): number {
  return /^[ -~]*$/.test(text) ? text.length : stringWidth(text);
}

/** Breaks a sentence between words, so that no line is wider than the screen unless one word is. */
export function* wrap(text: string, width: number, firstIndent = "", indent = firstIndent): Generator<string> {
  const [first, ...words] = text.split(" ");
  let line = firstIndent + first;
  let used = widthOf(line);
  for (const word of words) {
    const needed = widthOf(word);
    if (used + 1 + needed > width) {
      yield line;
      [line, used] = [indent + word, indent.length + needed];
    } else [line, used] = [`${line} ${word}`, used + 1 + needed];
  }
  yield line;
}

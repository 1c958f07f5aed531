// This serves the `convert` command, and is not part of the package's entries.
import type { Contents, Kind, Pricing } from "./format.js";
import type { FormatName } from "./list.js";
import { Input, type ReadOptions } from "./read.js";
import { checkKind, writeContents, writerOf } from "./write.js";

export interface ConvertOptions extends ReadOptions {
  /** It must be one of `WRITABLE_FORMATS`. */
  to: FormatName;
  /** The file is read as this. Default: whatever it holds that the target can. */
  as?: Kind;
  price?: Pricing;
}

export interface Conversion {
  text: string;
  /** This is what was written, in the model's terms. */
  contents: Contents;
}

/** Writes a file in another format. `onWarning` hears of all that is lost on the way. */
export function convert(text: string, { to, as, price, ...options }: ConvertOptions): Conversion {
  const target = { format: to, onWarning: options.onWarning };
  const { kinds } = writerOf(target);
  const input = new Input(text, options);
  const held = as ? [as] : input.holds();
  const kept = held.filter((kind) => kinds.includes(kind));
  // A table's kind is only a guess, so there the target decides.
  if (kept.length === 0 && (as || input.format !== "csv")) checkKind(held[0] ?? "fleet", target);
  const contents = input.contents(kept.length > 0 ? kept : kinds);
  const { unchecked } = input;
  if (price && contents.fleet) {
    contents.fleet = price(contents.fleet, (warning) => {
      if (warning.unchecked) unchecked.push(warning.message);
      options.onWarning?.(warning);
    });
  }
  if (kept.length > 0 && kept.length < held.length) {
    const message = `${to} cannot hold the file's ${held.find((kind) => !kept.includes(kind))}, which is left out`;
    options.onWarning?.({ code: "not-written", message });
  }
  return { text: writeContents({ ...contents, unchecked }, target), contents };
}

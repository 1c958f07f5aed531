import type { Segments } from "../../model/errors.js";

/** An outline says where a value stands in the text. Outlines are made only when a message needs one. */
export interface Outline {
  /** This is the offset of the value's key, or else of the value. */
  offset: number;
  /** This is a scalar as it was typed. */
  spelling?: string;
  children(): ReadonlyMap<string | number, Outline> | undefined;
}

export interface RepeatedKey {
  /** This is an index into `Parsed.documents`. */
  document: number;
  segments: Segments;
  offset: number;
}

/** The JSON and YAML parsers both return this. */
export interface Parsed {
  documents: unknown[];
  /** These keys occur again in their map. The value that was read is the last. */
  repeatedKeys: RepeatedKey[];
  /** The text spells these numbers, somewhere, otherwise than JavaScript would: `007`, `1.10`. */
  respelt: ReadonlySet<number>;
  /** Where lines had to be indented, offsets count in this text. It has the same lines as the original. */
  reindented?: string;
  outline(document: number): Outline;
}

/** The outline at `segments`, or that of the nearest value around it that the text has. */
export function descend(root: Outline, segments: Segments): Outline {
  let outline = root;
  for (const step of segments) {
    const child = outline.children()?.get(step);
    if (!child) break;
    outline = child;
  }
  return outline;
}

/** Turns offsets into line numbers, counted from 1. */
export function lineFinder(text: string): (offset: number) => number {
  const starts = [0];
  // The text is read only as far as it is asked about.
  const lineEnd = /\r\n?|\n/g;
  let ended = false;
  return (offset) => {
    while (!ended && lineEnd.lastIndex <= offset) {
      ended = !lineEnd.test(text);
      if (!ended) starts.push(lineEnd.lastIndex);
    }
    let [low, high] = [0, starts.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (starts[middle] <= offset) low = middle + 1;
      else high = middle;
    }
    return low;
  };
}

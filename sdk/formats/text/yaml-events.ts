// Passes over the YAML parser's events, for what the values alone do not show.
import { CORE_SCHEMA, EVENT_ID, type Event, getScalarValue, SCALAR_STYLE, type ScalarEvent } from "js-yaml";
import { FleetfitError, show } from "../../model/errors.js";
import { checkLimit, LIMITS } from "../../model/limits.js";
import { lineFinder, type Outline, type RepeatedKey } from "./outline.js";

function anchorOf(text: string, event: Event): string | undefined {
  return "anchorStart" in event && event.anchorStart >= 0 ? text.slice(event.anchorStart, event.anchorEnd) : undefined;
}

interface Extent {
  bytes: number;
  depth: number;
  open: boolean;
}

/** A value costs about this much beside its own text, for a separator and its indentation. */
const VALUE_BYTES = 8;

/** Refuses aliases that, written out, would be endless, too long or too deep. */
export function checkAliases(text: string, events: readonly Event[]): void {
  if (!events.some(({ type }) => type === EVENT_ID.ALIAS)) return;
  const anchors = new Map<string | undefined, Extent>();
  const open: Extent[] = [{ bytes: 0, depth: 0, open: true }];
  let aliasBytes = 0;
  for (const event of events) {
    const anchor = anchorOf(text, event);
    let extent: Extent | undefined;
    if (event.type === EVENT_ID.ALIAS) {
      extent = anchors.get(anchor);
      if (!extent) continue;
      if (extent.open) {
        const problem = `the alias ${show(anchor)} stands inside the value that it names; remove it`;
        throw new FleetfitError("syntax", problem, { line: lineFinder(text)(event.anchorStart) });
      }
      aliasBytes += extent.bytes;
      checkLimit(aliasBytes, LIMITS.aliasBytes, "bytes of expanded aliases");
      checkLimit(open.length - 2 + extent.depth, LIMITS.nesting, "levels of nesting");
    } else if (event.type === EVENT_ID.POP) {
      extent = open.pop() as Extent;
      extent.open = false;
    } else {
      const length = event.type === EVENT_ID.SCALAR ? event.valueEnd - event.valueStart : undefined;
      extent = { bytes: VALUE_BYTES + (length ?? 0), depth: 0, open: length === undefined };
      if (anchor !== undefined) anchors.set(anchor, extent);
    }
    const parent = open[open.length - 1];
    if (extent.open) open.push(extent);
    else {
      parent.bytes += extent.bytes;
      parent.depth = Math.max(parent.depth, extent.depth + 1);
    }
  }
}

/** The outline of each document, and the keys that are repeated. The events must be those of well-formed values. */
export function outlineYaml(text: string, events: readonly Event[]): { roots: Outline[]; repeatedKeys: RepeatedKey[] } {
  const roots: Outline[] = [];
  const repeatedKeys: RepeatedKey[] = [];
  const anchors = new Map<string | undefined, Outline>();
  const path: (string | number)[] = [];
  let next = 0;

  function readValue(): Outline {
    const event = events[next++];
    const anchor = anchorOf(text, event);
    if (event.type === EVENT_ID.ALIAS) return { ...(anchors.get(anchor) as Outline), offset: event.anchorStart };
    let outline: Outline;
    if (event.type === EVENT_ID.SEQUENCE || event.type === EVENT_ID.MAPPING) {
      const children = event.type === EVENT_ID.SEQUENCE ? readList() : readMap();
      next++;
      outline = { offset: event.start, children: () => children };
    } else {
      const scalar = event as ScalarEvent;
      outline = { offset: scalar.valueStart, spelling: getScalarValue(text, scalar), children: () => undefined };
    }
    if (anchor !== undefined) anchors.set(anchor, outline);
    return outline;
  }

  function readList(): Map<string | number, Outline> {
    const items = new Map<string | number, Outline>();
    while (events[next].type !== EVENT_ID.POP) {
      path.push(items.size);
      items.set(items.size, readValue());
      path.pop();
    }
    return items;
  }

  function readMap(): Map<string | number, Outline> {
    const entries = new Map<string | number, Outline>();
    while (events[next].type !== EVENT_ID.POP) {
      const isPlain = (events[next] as ScalarEvent).style === SCALAR_STYLE.PLAIN;
      const { offset, spelling = "" } = readValue();
      const key = isPlain ? String(CORE_SCHEMA.resolveImplicitScalarTag(spelling).value) : spelling;
      path.push(key);
      if (entries.has(key)) repeatedKeys.push({ document: roots.length, segments: [...path], offset });
      entries.set(key, { ...readValue(), offset });
      path.pop();
    }
    const merged = entries.get("<<");
    const sources = merged?.children()?.has(0) ? [...(merged.children()?.values() ?? [])] : [merged];
    for (const source of sources) {
      for (const [key, outline] of source?.children() ?? []) if (!entries.has(key)) entries.set(key, outline);
    }
    return entries;
  }

  // A document is its opening event, one value and a closing event.
  for (next = 1; next < events.length; next += 2) roots.push(readValue());
  return { roots, repeatedKeys };
}

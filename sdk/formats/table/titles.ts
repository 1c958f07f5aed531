// Works out which column each title of a header stands for.
import { FleetfitError, show } from "../../model/errors.js";
import { isSize } from "../../model/quantity.js";
import { nearest } from "../../model/suggest.js";
import { type Kind, UNCHECKED, type Warn } from "../format.js";
import { COLUMNS, type ColumnSpec, entryColumn, IDENTIFYING_TITLES, IGNORED_TITLES } from "./columns.js";

export interface HeaderField {
  index: number;
  /** The title is spelled as in the table. */
  title: string;
  column: ColumnSpec;
  unit: string;
}

const TOPOLOGY = ["socket", "host", "rack", "zone", "region", "cloud", "arch"];
const MAX_TITLE_LENGTH = 400;

/** Turns `Memory (GiB)` into `memory_gib`. */
export function normalize(title: string): string {
  const words = title
    .slice(0, MAX_TITLE_LENGTH)
    .toLowerCase()
    .replace(/(?<=pu|core)\(s\)/, "s")
    .split(/[\s_()[\]#-]+/);
  return words.filter(Boolean).join("_");
}

function indexTitles(kind: Kind): Map<string, ColumnSpec> {
  return new Map(COLUMNS[kind].flatMap((column) => column.titles.map((title) => [title, column])));
}

const BY_TITLE = { fleet: indexTitles("fleet"), workloads: indexTitles("workloads") };

function findColumn(kind: Kind, title: string): { column: ColumnSpec; unit: string } | undefined {
  const name = normalize(title);
  const named = BY_TITLE[kind].get(name);
  if (named) return { column: named, unit: name === "gpu_milli" ? "milli" : "" };
  const [, stem, unit] = /^(.+?)_(?:in_)?([^_]+)$/.exec(name) ?? [];
  const withUnit = BY_TITLE[kind].get(stem);
  if (withUnit?.type.units?.test(unit)) return { column: withUnit, unit };
  const [, field, key] = /^(label|resource|require)s?[.:](.+)$/i.exec(title) ?? [];
  const column = field && entryColumn(kind, field.toLowerCase().replace(/^(label|resource)$/, "$1s"), key);
  return column ? { column, unit: "" } : undefined;
}

export function isKnownTitle(title: string): boolean {
  if (!/^[#a-z]/i.test(title)) return false;
  return TOPOLOGY.includes(normalize(title)) || !!(findColumn("fleet", title) ?? findColumn("workloads", title));
}

/** Finds a title that only a table of this kind has. */
export function identifyingTitle(titles: readonly string[], kind: Kind): string | undefined {
  return titles.find((title) => IDENTIFYING_TITLES[kind].includes(normalize(title)));
}

/** Counts the titles that mean something in a table of this kind. */
export function countKnown(titles: readonly string[], kind: Kind): number {
  return titles.filter((title) => findColumn(kind, title)).length;
}

/** Says what each titled column of a table holds. A column with no other meaning is a label. */
export function resolveTitles(titles: readonly string[], kind: Kind, warn: Warn): HeaderField[] {
  const found = titles.map((title) => findColumn(kind, title));
  const [idColumn] = COLUMNS[kind];
  const names = titles.map(normalize);
  const idIndex = idColumn.titles.map((title) => names.indexOf(title)).find((index) => index >= 0);
  if (idIndex === undefined) {
    const listed = titles.slice(0, 20).map(show).join(", ");
    throw new FleetfitError(
      "missing-key",
      `no column names the rows; add one titled "id" beside ${listed}, or choose one with --column TITLE=id`,
    );
  }
  const hasCards = found.some((match) => match?.column.path[0] === "gpu" && !match.column.titles.includes("model"));
  const taken = new Map<string, string>();
  return titles.flatMap((title, index) => {
    if (title === "" || IGNORED_TITLES.includes(names[index])) return [];
    // Beside an id, a `name` or a `host` is a label. With no cards in the table, so is a `model`.
    const isLabel =
      found[index]?.column === idColumn ? names[index] !== names[idIndex] : names[index] === "model" && !hasCards;
    const { column, unit } = (isLabel ? undefined : found[index]) ?? {
      column: labelColumn(title, kind, warn),
      unit: "",
    };
    const twin = taken.get(column.path.join("\n"));
    if (twin !== undefined) {
      throw new FleetfitError("syntax", `duplicate column: ${show(twin)} and ${show(title)} say the same; keep one`);
    }
    taken.set(column.path.join("\n"), title);
    return { index, title, column, unit };
  });
}

const OFTEN_MISSPELT = ["memory", "replicas", "priority", "duration", "capabilities"];
const RULES = ["tolerations", "require", "avoid", "prefer", "ports", "with", "apart", "spread", "resilience"];
const AMOUNTS = ["capacity", "bandwidth"];

/** A size needs a unit, and GiB is the usual one. */
const LIKELY_MEANINGS: [RegExp, string][] = [
  [/gpu.*mem/, "gpu_memory_gib"],
  [/gpu/, "gpus"],
  [/cpu|(?<![a-z])cores?(?![a-z])/, "cpu"],
  [/(?<![a-z])(?:mem|memory|ram)(?![a-z])/, "memory_gib"],
];

/** A row with such a title may stand for several replicas, or several nodes. */
const COUNTS = /(?<![a-z])(?:instances|copies|replicas|machines|servers|count|quantity|qty)(?![a-z])/;

function labelColumn(title: string, kind: Kind, warn: Warn): ColumnSpec {
  const key = title.toLowerCase();
  const doubt = doubtAbout(key, kind);
  if (doubt) warn("label-column", `the column ${show(title)} is read as a label; ${doubt}`, UNCHECKED);
  return entryColumn(kind, "labels", key) as ColumnSpec;
}

function doubtAbout(key: string, kind: Kind): string | undefined {
  if (kind === "workloads" && TOPOLOGY.includes(key)) return `to choose nodes by it, title it "require.${key}"`;
  const meant = nearest(key, OFTEN_MISSPELT);
  if (meant && meant !== key) return `did you mean ${show(meant)}?`;
  if (kind === "workloads" && RULES.includes(key))
    return "a table cannot hold such a rule, so write this workload in YAML";
  if (isSize(key) || AMOUNTS.includes(key)) return `if it is an amount, title it "resources.${key}"`;
  const meanings: [RegExp, string][] = [...LIKELY_MEANINGS, [COUNTS, kind === "workloads" ? "replicas" : "count"]];
  const [, likely] = meanings.find(([pattern]) => pattern.test(key)) ?? [];
  if (likely === undefined) return undefined;
  const mapping = `${key}=${likely}`;
  return `if it is an amount, title it ${show(likely)}, or give --column ${/^[\w.=-]+$/.test(mapping) ? mapping : show(mapping)}`;
}

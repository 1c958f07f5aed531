// Works out what the titles of a price table stand for. They are our own, SkyPilot's and Vantage's.
import { FleetfitError, show } from "../../model/errors.js";
import { MEBIBYTE, scaleOf, toUnits } from "../../model/quantity.js";
import type { LaunchMode } from "../../model/types.js";
import * as cell from "../table/cells.js";
import { normalize } from "../table/titles.js";
import { archOf, type TypeFacts } from "./listing.js";
import { splitTerms, type Terms } from "./money.js";

/** These cells say where and how a row's prices apply. */
export type RowField = "instanceType" | "region" | "zone" | "launchMode" | "currency" | "period";

interface FactColumn {
  units?: RegExp;
  isNumeric?: boolean;
  read(text: string, context: cell.CellContext): TypeFacts;
}

export type Column =
  | { kind: "row"; field: RowField }
  | { kind: "fact"; fact: FactColumn; unit: string }
  | { kind: "price"; launchMode: LaunchMode | undefined; terms: Terms; isFallback: boolean }
  | { kind: "trait"; name: string };

/** Where a table has several titles of one field, the one that comes first here is read. */
const ROW_TITLES: Record<RowField, string[]> = {
  instanceType: "api_name instance_type instancetype machine_type vm_size instance type sku name id".split(" "),
  region: ["region"],
  zone: ["zone", "availabilityzone", "availability_zone"],
  launchMode: ["capacity_type", "launch_mode", "launchmode", "lifecycle"],
  currency: ["currency"],
  period: ["period", "unit"],
};

function amount(field: keyof TypeFacts, resource: string, minBytes?: number): FactColumn {
  const type = cell.amount(resource, minBytes);
  return {
    units: type.units,
    isNumeric: true,
    // Vantage writes `2 vCPUs for a 2h 24m burst`.
    read: (text, context) => ({
      [field]: toUnits(type.read(text.replace(/ for an? .* burst$/, ""), context), scaleOf(resource), "down"),
    }),
  };
}

/** A part of a card, as in `0.125`, is no card. */
function count(field: keyof TypeFacts): FactColumn {
  return {
    isNumeric: true,
    read(text, context) {
      const value = cell.cards.read(text, context);
      if (value < 0) throw new FleetfitError("invalid-value", `${show(text)} is negative; use 0 or more`);
      return { [field]: Math.floor(value) };
    },
  };
}

const text = (field: keyof TypeFacts): FactColumn => ({ read: (value) => ({ [field]: value }) });

/** SkyPilot prints a Python dictionary, whose first size is that of one card. */
const gpuInfo: FactColumn = {
  read(value) {
    const [, mebibytes] = /'SizeInMiB': (\d{1,9})\b/.exec(value) ?? [];
    return mebibytes ? { gpuMemory: Number(mebibytes) * MEBIBYTE } : {};
  },
};

const FACT_TITLES: readonly (readonly [titles: string, fact: FactColumn])[] = [
  ["vcpus v_cpus vcpu cpu cpus cores", amount("cpu", "cpu")],
  ["memory mem ram instance_memory", amount("memory", "memory", 128 * MEBIBYTE)],
  ["gpus gpu gpu_count acceleratorcount", count("gpus")],
  ["gpu_model gpu_type acceleratorname", text("gpuModel")],
  ["gpu_maker", text("gpuMaker")],
  ["gpu_memory gpu_mem vram", amount("gpuMemory", "memory", MEBIBYTE)],
  ["gpuinfo", gpuInfo],
  ["accelerators", count("accelerators")],
  ["accelerator_model", text("acceleratorModel")],
  ["arch architecture", { read: (value) => ({ arch: archOf(value) }) }],
  ["max_pods pods", count("maxPods")],
  ["allocatable_cpu", amount("allocatableCpu", "cpu")],
  ["allocatable_memory", amount("allocatableMemory", "memory", MEBIBYTE)],
];
const FACTS = new Map(FACT_TITLES.flatMap(([titles, fact]) => titles.split(" ").map((title) => [title, fact])));

const PRICE_WORDS = ["price", "cost", "rate", "on", "demand", "ondemand", "spot", "reserved"];
const QUALIFIERS = ["linux", "list", "average", "avg", "minimum", "min"];

function priceColumn(title: string): Column | undefined {
  const { terms, others: words } = splitTerms(title.replace(/(?<=[a-z])(?=[A-Z])/g, " "));
  const isPrice = words.some((word) => PRICE_WORDS.includes(word)) || (terms.currency && terms.period);
  if (!isPrice || !words.every((word) => PRICE_WORDS.includes(word) || QUALIFIERS.includes(word))) return undefined;
  const launchMode = launchModeIn(words.join(" "));
  // The lowest spot price of a region is seldom the one that is paid, so the average goes before it.
  return { kind: "price", launchMode, terms, isFallback: words.some((word) => word.startsWith("min")) };
}

export function launchModeIn(words: string): LaunchMode | undefined {
  if (/spot|preemptible/i.test(words)) return "spot";
  if (/reserved/i.test(words)) return "reserved";
  return /on[ _-]?demand|regular|normal/i.test(words) ? "on-demand" : undefined;
}

function findColumn(title: string): Column | undefined {
  const name = normalize(title).replace(/^memorygib$/, "memory_gib");
  const [field] = Object.entries(ROW_TITLES).find(([, titles]) => titles.includes(name)) ?? [];
  if (field) return { kind: "row", field: field as RowField };
  const plain = FACTS.get(name);
  if (plain) return { kind: "fact", fact: plain, unit: "" };
  const [, stem, unit] = /^(.+?)_(?:in_)?([^_]+)$/.exec(name) ?? [];
  const fact = FACTS.get(stem);
  return fact?.units?.test(unit) ? { kind: "fact", fact, unit } : priceColumn(title.slice(0, 400));
}

export function isPriceTitle(title: string): boolean {
  return findColumn(title) !== undefined;
}

/** Returns a key that two columns share if they say the same. */
function meaningOf(column: Column): unknown {
  if (column.kind === "price") return `${column.launchMode ?? "on-demand"} ${column.isFallback}`;
  return column.kind === "fact" ? column.fact : undefined;
}

/** Says what each column holds. One with no other meaning is a trait, which selectors can read. */
export function resolveColumns(titles: readonly string[]): Column[] {
  const names = titles.map(normalize);
  const chosen = (field: RowField): number =>
    names.indexOf(ROW_TITLES[field].find((one) => names.includes(one)) ?? "\n");
  if (chosen("instanceType") < 0) {
    const listed = titles.slice(0, 20).map(show).join(", ");
    throw new FleetfitError(
      "missing-key",
      `no column names the types; add one titled "instance_type" beside ${listed}`,
    );
  }
  const taken = new Map<unknown, string>();
  return titles.map((title, index): Column => {
    const column = findColumn(title);
    if (!column || (column.kind === "row" && chosen(column.field) !== index)) {
      return { kind: "trait", name: names[index].replaceAll("_", "-") };
    }
    const meaning = meaningOf(column);
    const twin = meaning === undefined ? undefined : taken.get(meaning);
    if (twin !== undefined) {
      throw new FleetfitError("syntax", `duplicate column: ${show(twin)} and ${show(title)} say the same; keep one`);
    }
    taken.set(meaning, title);
    return column;
  });
}

// What Kubernetes adds to CEL for a device selector: the variable `device`, quantities and versions.
import { Environment } from "@marcbachmann/cel-js";
import { RE2JS } from "re2js";
import { memoize } from "../../model/bounded-cache.js";
import { compareText } from "../../model/dictionary.js";
import { quantityProblem, toUnits } from "../../model/quantity.js";
import type { DeviceAttribute, SelectableDevice } from "../device-selectors.js";

class Quantity {
  readonly value: number;

  constructor(stated: string | number) {
    const problem = quantityProblem(stated, "memory");
    if (problem) throw new Error(problem);
    const thousandths = toUnits(stated, 1000, "up");
    this.value = Number.isFinite(thousandths) ? thousandths / 1000 : toUnits(stated, 1, "up");
  }
}

const SEMVER = /^(\d+)\.(\d+)\.(\d+)(?:-([\w.-]+))?(?:\+[\w.-]+)?$/;

class Semver {
  readonly numbers: readonly number[];
  readonly prerelease: readonly string[];

  constructor(stated: string) {
    const parts = SEMVER.exec(stated);
    if (!parts) throw new Error(`${stated} is no version`);
    this.numbers = parts.slice(1, 4).map(Number);
    this.prerelease = parts[4]?.split(".") ?? [];
  }
}

/** Numbers come before words, and a missing identifier before both. */
function compareIdentifiers(a = "", b = ""): number {
  const rank = (identifier: string): number => (identifier === "" ? 0 : /^\d+$/.test(identifier) ? 1 : 2);
  return rank(a) - rank(b) || (rank(a) === 1 ? Number(a) - Number(b) : compareText(a, b));
}

function compareVersions(a: Semver, b: Semver): number {
  const longer = a.prerelease.length > b.prerelease.length ? a : b;
  const differences = [
    ...a.numbers.map((number, index) => number - b.numbers[index]),
    Number(a.prerelease.length === 0) - Number(b.prerelease.length === 0),
    ...longer.prerelease.map((_, index) => compareIdentifiers(a.prerelease[index], b.prerelease[index])),
  ];
  return differences.find((difference) => difference !== 0) ?? 0;
}

function addOrder<T>(environment: Environment, type: string, compare: (a: T, b: T) => number): void {
  environment
    .registerFunction(`${type}.compareTo(${type}): int`, (a: T, b: T) => BigInt(Math.sign(compare(a, b))))
    .registerFunction(`${type}.isGreaterThan(${type}): bool`, (a: T, b: T) => compare(a, b) > 0)
    .registerFunction(`${type}.isLessThan(${type}): bool`, (a: T, b: T) => compare(a, b) < 0)
    .registerOperator(`${type} == ${type}`, (a: T, b: T) => compare(a, b) === 0);
}

const patternOf = memoize((source: string) => RE2JS.compile(source));

export function createEnvironment(): Environment {
  const environment = new Environment({ enableOptionalTypes: true })
    .registerVariable("device", "map")
    .registerType("Quantity", Quantity)
    .registerType("Semver", Semver)
    .registerFunction("quantity(string): Quantity", (stated: string) => new Quantity(stated))
    .registerFunction("Quantity.asInteger(): int", ({ value }: Quantity) => BigInt(value))
    .registerFunction("Quantity.asApproximateFloat(): double", ({ value }: Quantity) => value)
    .registerFunction("semver(string): Semver", (stated: string) => new Semver(stated))
    .registerFunction("string.matchesRe2(string): bool", (text: string, pattern: string) =>
      patternOf(pattern).matcher(text).find(),
    );
  for (const [index, part] of ["major", "minor", "patch"].entries())
    environment.registerFunction(`Semver.${part}(): int`, ({ numbers }: Semver) => BigInt(numbers[index]));
  addOrder<Quantity>(environment, "Quantity", (a, b) => a.value - b.value);
  addOrder(environment, "Semver", compareVersions);
  return environment;
}

const STRING = /"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'/.source;
const DOMAIN = String.raw`\b(device\.(?:attributes|capacity))\[\s*(${STRING})\s*\]`;
const RESPELT = new RegExp(String.raw`${STRING}|\bhas\(\s*${DOMAIN}\.(\w+)\s*\)|${DOMAIN}|\.\s*(matches)\s*\(`, "g");

const domainOf = (map: string, domain: string): string => `${map}[?${domain}].orValue({})`;

/**
 * Makes up, outside of strings, for where the library differs from Kubernetes. There, a domain that a device lacks is
 * an empty map, `has` looks through an index, and `matches` takes RE2's patterns, which cannot backtrack for ever.
 */
export function respelt(expression: string): string {
  return expression.replace(RESPELT, (text, ...groups: string[]) => {
    const [testedMap, testedDomain, field, map, domain, matches] = groups;
    if (field) return `("${field}" in ${domainOf(testedMap, testedDomain)})`;
    if (map) return domainOf(map, domain);
    return matches ? ".matchesRe2(" : text;
  });
}

function celValueOf({ string = "", int, bool, version }: DeviceAttribute): unknown {
  if (int !== undefined) return BigInt(int);
  return bool ?? (version === undefined ? string : new Semver(version));
}

function byDomain<T>(entries: Readonly<Record<string, T>>, convert: (value: T) => unknown): Map<string, unknown> {
  const domains = new Map<string, Map<string, unknown>>();
  for (const [key, value] of Object.entries(entries)) {
    const [domain, name] = key.split("/");
    domains.set(domain, (domains.get(domain) ?? new Map()).set(name, convert(value)));
  }
  return domains;
}

export function variablesOf({ driver, attributes, capacity }: SelectableDevice): { device: object } {
  return {
    device: {
      driver,
      attributes: byDomain(attributes, celValueOf),
      capacity: byDomain(capacity, (stated) => new Quantity(stated)),
    },
  };
}

// Writes our ids, labels and resources in the spellings that the API server accepts.
import { put } from "../../../model/dictionary.js";
import { isSize, type Rounding, scaleOf, toQuantity, toUnits } from "../../../model/quantity.js";
import type { Labels, Resources } from "../../../model/types.js";
import { WELL_KNOWN } from "../../../model/well-known-labels.js";
import { HOSTNAME, OUR_PREFIX, unprefixed } from "../labels.js";
import { DEFAULT_NAMESPACE, type Reference } from "../references.js";
import type { Lose } from "./output.js";

/** This label stands for our label `workload`, and selects a controller's pods. */
export const WORKLOAD_LABEL = `${OUR_PREFIX}workload`;

const WORD = /^[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?$/;
const SUBDOMAIN = /^(?=.{1,253}$)[a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*$/;

const MAX_SHORT_NAME = 63;

export function isLabelKey(key: string): boolean {
  const slash = key.indexOf("/");
  return WORD.test(key.slice(slash + 1)) && (slash < 0 || SUBDOMAIN.test(key.slice(0, slash)));
}

export function isLabelValue(value: string): boolean {
  return value === "" || WORD.test(value);
}

/** Returns a valid name that no other text is likely to get. It is the same in every file. */
function respell(text: string): string {
  let hash = 0x811c9dc5;
  for (let index = 0; index < text.length; index++) hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193);
  const words =
    text
      .slice(0, 44)
      .toLowerCase()
      .match(/[a-z0-9]+/g) ?? [];
  return [...words, (hash >>> 0).toString(36)].join("-");
}

export function objectName(id: string): string {
  return SUBDOMAIN.test(id) ? id : respell(id);
}

/** Containers, Jobs and StatefulSets lend their names to labels or host names, so these are short and have no dot. */
export function shortName(id: string): string {
  return id.length <= MAX_SHORT_NAME && !id.includes(".") ? objectName(id) : respell(id);
}

export function labelValue(text: string): string {
  return isLabelValue(text) ? text : respell(text);
}

/** An id that the reader made names its object again; any other is a Deployment's name. */
export function referenceOf(id: string): Reference {
  const [, namespace = DEFAULT_NAMESPACE, kind = "Deployment", name = id] =
    /^([a-z0-9](?:[a-z0-9-]{0,61}[a-z0-9])?)\/([A-Z][A-Za-z]*)\/([^/]+)$/.exec(id) ?? [];
  return { namespace, kind, name };
}

export function workloadLabel(id: string): string {
  return labelValue(objectName(referenceOf(id).name));
}

export function clusterNodeKey(key: string): string {
  return key === "node" || key === "host" ? HOSTNAME : (WELL_KNOWN.get(key) ?? unprefixed(key));
}

export function writeLabels(labels: Labels, rename: (key: string) => string, lose: Lose): Record<string, string> {
  const written: Record<string, string> = {};
  for (const [ours, value] of Object.entries(labels)) {
    const key = rename(ours);
    if (isLabelKey(key) && isLabelValue(String(value))) put(written, key, String(value));
    else lose("labels and annotations whose spelling it forbids");
  }
  return written;
}

export function isStandardResource(name: string): boolean {
  return /^(cpu|memory|pods|ephemeral-storage|hugepages-.+)$/.test(name);
}

export const HUGE_PAGES = "hugepages-";

/** Returns undefined where the name states no size of page. */
function inWholePages(name: string, bytes: number, rounding: Rounding): number | undefined {
  const page = toUnits(name.slice(HUGE_PAGES.length), 1, "up");
  if (!(page > 0)) return undefined;
  return page * (rounding === "up" ? Math.ceil(bytes / page) : Math.floor(bytes / page));
}

export function writeResources(resources: Resources, rounding: Rounding, lose: Lose): Record<string, string> {
  const written: Record<string, string> = {};
  for (const [name, quantity] of Object.entries(resources)) {
    const key = isStandardResource(name) || name.includes("/") ? name : OUR_PREFIX + name;
    const units = toUnits(quantity, scaleOf(name), rounding);
    if (!isLabelKey(key)) lose("resources whose spelling it forbids");
    else if (name === "cpu") written.cpu = units % 1000 === 0 ? String(units / 1000) : `${units}m`;
    else if (name.startsWith(HUGE_PAGES)) {
      const whole = inWholePages(name, units, rounding);
      if (whole !== units) lose("huge pages of no valid size, or a part of a page");
      if (whole !== undefined) written[key] = String(toQuantity(whole, name));
    } else if (isSize(name)) written[key] = String(toQuantity(units, name));
    else {
      if (units % 1000 !== 0) lose("fractions of an extended resource, which are rounded");
      written[key] = String(toUnits(quantity, 1, rounding));
    }
  }
  return written;
}

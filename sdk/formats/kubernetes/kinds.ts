import { type ApiKind, NAMESPACES, NODES, PODS } from "./api-kind.js";
import { CONTROLLERS } from "./controllers/index.js";
import { FEATURES } from "./features/index.js";
import { PRIORITY_CLASSES } from "./priorities.js";

/** The reader indexes these kinds, and `--cluster` fetches them. */
export const KINDS: readonly ApiKind[] = [
  ...new Set([NODES, PODS, NAMESPACES, PRIORITY_CLASSES, ...CONTROLLERS, ...FEATURES.flatMap(({ kinds }) => kinds)]),
];

/** These groups have traded kinds over the years, and an object with no `apiVersion` counts as in the first. */
const OLDEST_GROUPS: ReadonlySet<string> = new Set(["", "apps", "batch", "policy", "extensions"]);

const isBuiltIn = ({ group }: ApiKind): boolean => !group.includes(".") || group.endsWith(".k8s.io");

export const BUILT_IN_KINDS = new Map(KINDS.filter(isBuiltIn).map((type) => [type.kind, type]));
const BY_GROUP_AND_KIND = new Map(KINDS.map((type) => [`${type.group}/${type.kind}`, type]));

/** The group matters, since Longhorn has a Node of its own, and Volcano a Job. */
export function findKind(apiVersion: string, kind: string): ApiKind | undefined {
  const slash = apiVersion.indexOf("/");
  const group = slash < 0 ? "" : apiVersion.slice(0, slash);
  return OLDEST_GROUPS.has(group) ? BUILT_IN_KINDS.get(kind) : BY_GROUP_AND_KIND.get(`${group}/${kind}`);
}

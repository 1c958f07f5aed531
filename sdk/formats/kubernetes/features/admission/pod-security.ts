// Tells whether a pod plainly meets a Pod Security level. The levels make exceptions that are not known here, and a
// cluster may exempt more, so a pod that does not is only unchecked.
import { isDictionary } from "../../../../model/dictionary.js";
import { dig } from "../../controllers/controller.js";
import { asBoolean } from "../../schema-parts.js";

/** The level `baseline` limits these fields, wherever they are in a pod. */
const LIMITED: ReadonlySet<string> = new Set([
  ...["hostNetwork", "hostPID", "hostIPC", "hostPath", "hostPort", "hostProcess", "host"],
  ...["privileged", "procMount", "sysctls", "seLinuxOptions", "appArmorProfile"],
]);
const APP_ARMOR = "container.apparmor.security.beta.kubernetes.io/";

const RESTRICTED_VOLUMES: ReadonlySet<string> = new Set([
  "name",
  "configMap",
  "csi",
  "downwardAPI",
  "emptyDir",
  "ephemeral",
  "persistentVolumeClaim",
  "projected",
  "secret",
]);

const listAt = (value: unknown, ...path: string[]): unknown[] => [dig(value, ...path) ?? []].flat();
const isSet = (value: unknown): boolean =>
  Array.isArray(value)
    ? value.length > 0
    : isDictionary(value)
      ? Object.keys(value).length > 0
      : Boolean(asBoolean(value));

function meetsBaseline(value: unknown): boolean {
  if (Array.isArray(value)) return value.every(meetsBaseline);
  if (!isDictionary(value)) return true;
  if (dig(value, "seccompProfile", "type") === "Unconfined") return false;
  if (listAt(value, "capabilities", "add").some((capability) => capability !== "NET_BIND_SERVICE")) return false;
  return Object.entries(value).every(([key, field]) =>
    LIMITED.has(key) || key.startsWith(APP_ARMOR) ? !isSet(field) : meetsBaseline(field),
  );
}

function meetsRestricted(spec: unknown): boolean {
  const isRestricted = (container: unknown): boolean => {
    const own = (...path: string[]): unknown => asBoolean(dig(container, "securityContext", ...path));
    const ofPod = (...path: string[]): unknown => asBoolean(dig(spec, "securityContext", ...path));
    return (
      own("allowPrivilegeEscalation") === false &&
      listAt(container, "securityContext", "capabilities", "drop").includes("ALL") &&
      (own("runAsNonRoot") ?? ofPod("runAsNonRoot")) === true &&
      ofPod("runAsNonRoot") !== false &&
      ![own("runAsUser"), ofPod("runAsUser")].includes(0) &&
      (own("seccompProfile", "type") ?? ofPod("seccompProfile", "type")) !== undefined
    );
  };
  const sources = listAt(spec, "volumes").flatMap((volume) => Object.keys(volume ?? {}));
  const containers = [...listAt(spec, "initContainers"), ...listAt(spec, "containers")];
  return containers.every(isRestricted) && sources.every((source) => RESTRICTED_VOLUMES.has(source));
}

/** The template is undefined where an operator builds it. */
export function meetsLevel(template: unknown, level: string): boolean {
  if (level === "privileged") return true;
  const spec = dig(template, "spec");
  if (spec === undefined || !meetsBaseline([spec, dig(template, "metadata", "annotations")])) return false;
  return level === "baseline" || meetsRestricted(spec);
}

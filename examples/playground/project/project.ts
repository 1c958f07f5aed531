// A project is all that the user has given the page. It is kept in the browser, and a link can carry it.
import * as v from "valibot";
import { POLICY_NAMES } from "../../../sdk/model/types.js";

export const ROLES = ["fleet", "workloads", "both", "prices", "unused"] as const;
export type Role = (typeof ROLES)[number];

const fileSchema = v.object({
  name: v.string(),
  text: v.string(),
  /** The user chose this role. Without one, the role is guessed from the text after each edit. */
  role: v.optional(v.picklist(ROLES)),
  /** A preset's file stands aside once a file of the user's own has its role. */
  isSample: v.optional(v.boolean()),
});

/** Each setting stands for one of the command's flags. */
const settingsSchema = v.object({
  policy: v.optional(v.picklist(POLICY_NAMES)),
  preempt: v.optional(v.boolean()),
  /** This is the text that the user typed, such as `cpu_num=cpu, mem=memory_gib`. */
  columns: v.optional(v.string()),
  region: v.optional(v.string()),
});

const outageSchema = v.object({
  action: v.picklist(["fail", "drain"]),
  label: v.picklist(["node", "rack", "zone"]),
  name: v.string(),
  /** A rack names its zone, since another zone may have a rack of the same name. */
  zone: v.optional(v.string()),
});

export const projectSchema = v.object({
  preset: v.optional(v.string()),
  files: v.pipe(
    v.array(fileSchema),
    v.check((files) => new Set(files.map(({ name }) => name)).size === files.length),
  ),
  settings: settingsSchema,
  outages: v.array(outageSchema),
});

export type Project = v.InferOutput<typeof projectSchema>;
export type EditorFile = v.InferOutput<typeof fileSchema>;
export type Settings = v.InferOutput<typeof settingsSchema>;
export type Outage = v.InferOutput<typeof outageSchema>;
export type NodeGroup = Omit<Outage, "action">;
/** A plan depends on this part of a project. */
export type Question = Pick<Project, "files" | "settings">;

export function describeGroup({ label, name, zone }: NodeGroup): string {
  return `${label} ${name}${zone === undefined ? "" : ` in zone ${zone}`}`;
}

export function isSameGroup(a: NodeGroup, b: NodeGroup): boolean {
  return a.label === b.label && a.name === b.name && a.zone === b.zone;
}

/** Opened files come first. One that has the name of a held file takes its place, and keeps a role that was chosen for it. */
export function withOpened({ files, settings }: Project, opened: readonly EditorFile[]): Project {
  const held = new Map(files.map((file) => [file.name, file]));
  const added = new Map(opened.map(({ name, text }) => [name, { name, text, role: held.get(name)?.role }]));
  return { files: [...added.values(), ...files.filter(({ name }) => !added.has(name))], settings, outages: [] };
}

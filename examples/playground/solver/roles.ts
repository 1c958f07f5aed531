// The command is told what each file is by its flags. The page has to guess, and shows its guess.
import { inspect } from "../../../sdk/formats/inspect.js";
import { NODES, PODS } from "../../../sdk/formats/kubernetes/api-kind.js";
import { dig } from "../../../sdk/formats/kubernetes/controllers/controller.js";
import { isController } from "../../../sdk/formats/kubernetes/controllers/index.js";
import { objectsOf } from "../../../sdk/formats/kubernetes/objects.js";
import { FORMATS, type FormatName } from "../../../sdk/formats/list.js";
import { PriceBook } from "../../../sdk/formats/prices/price-book.js";
import { Source } from "../../../sdk/formats/source.js";
import { type ErrorCode, FleetfitError } from "../../../sdk/model/errors.js";
import type { EditorFile, Role } from "../project/project.js";

export interface FileRole {
  name: string;
  /** A file has no role while it is too broken to tell. */
  role?: Role;
  format?: FormatName;
}

type Guess = Omit<FileRole, "name">;
type Columns = Record<string, string> | undefined;

/** These errors say that a file is of another kind, where others say that it has a slip. */
const FOREIGN: readonly ErrorCode[] = ["missing-key", "unknown-key", "unknown-format"];

function unlessRefused<T>(step: () => T): T | undefined {
  try {
    return step();
  } catch (error) {
    if (error instanceof FleetfitError) return undefined;
    throw error;
  }
}

/** What a cluster has written belongs to the fleet, in however many files it comes. Only manifests are to be placed. */
function roleInDump(source: Source): Role | undefined {
  const objects = objectsOf(source);
  const isLive = ({ type, body }: (typeof objects)[number]): boolean =>
    Boolean(dig(body, "metadata", "uid") ?? (type === PODS && dig(body, "spec", "nodeName")));
  const hasManifests = objects.some((object) => isController(object) && !isLive(object));
  if (objects.some(({ type }) => type === NODES)) return hasManifests ? "both" : "fleet";
  // A live controller on its own has been fetched to be edited and applied.
  const isWithoutPods = objects.some(isController) && !objects.some(({ type }) => type === PODS);
  return !hasManifests && !isWithoutPods && objects.some(isLive) ? "fleet" : undefined;
}

function guessByFormat({ name, text }: EditorFile, columns: Columns): Guess {
  const source = Object.assign(new Source(text, name), { columns });
  source.checkText();
  const format = FORMATS.find((candidate) => candidate.recognizes(source));
  if (!format) return {};
  const inDump = format.name === "kubernetes" ? roleInDump(source) : undefined;
  const kinds = format.holds(source);
  return { format: format.name, role: inDump ?? (kinds.length > 1 ? "both" : kinds[0]) };
}

/** An inventory with costs also reads as a price list, so a list must be named as one, or read as nothing else. */
function isPriceList(file: EditorFile, columns: Columns): boolean {
  const book = unlessRefused(() => new PriceBook([file], undefined, undefined));
  if (!book) return false;
  if (/pric/i.test(file.name)) return true;
  const isTable = book.launchModes.size > 0 || /^\s*[[{]/.test(file.text);
  return isTable && inspect(file.text, { name: file.name, columns }).errors.some(({ code }) => FOREIGN.includes(code));
}

function guess(file: EditorFile, columns: Columns): Guess {
  const found = unlessRefused(() => guessByFormat(file, columns)) ?? {};
  return found.format !== "kubernetes" && isPriceList(file, columns) ? { role: "prices" } : found;
}

/** An edit changes one file, and a large one takes long to parse, so the last guesses are kept. */
let known = new Map<string, Guess & { text: string; columns: string | undefined }>();

export function partsOf(role: Role | undefined): Role[] {
  return role === "both" ? ["fleet", "workloads"] : role ? [role] : [];
}

export function rolesOf(files: readonly EditorFile[], columns: Columns): FileRole[] {
  const columnsKey = JSON.stringify(columns);
  known = new Map(
    files.map((file) => {
      const last = known.get(file.name);
      const isCurrent = last?.text === file.text && last.columns === columnsKey;
      return [file.name, isCurrent ? last : { ...guess(file, columns), text: file.text, columns: columnsKey }];
    }),
  );
  const roleOf = ({ name, role }: EditorFile): Role | undefined => role ?? known.get(name)?.role;
  const supplied = new Set(files.filter(({ isSample }) => !isSample).flatMap((file) => partsOf(roleOf(file))));
  // A preset's prices are made up, so they are not for the user's own fleet.
  if (supplied.has("fleet")) supplied.add("prices");
  return files.map((file) => {
    const { name, isSample } = file;
    const format = known.get(name)?.format;
    if (!isSample || file.role !== undefined || roleOf(file) === undefined) return { name, format, role: roleOf(file) };
    const left = partsOf(roleOf(file)).filter((part) => !supplied.has(part));
    return { name, format, role: left.length > 1 ? "both" : (left.at(0) ?? "unused") };
  });
}

// Programs that some tests need, and that not every machine has.
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

/**
 * Returns the path of the first of these programs on PATH, for `describe.skipIf(!path)`. Where there is none it says that tests
 * are skipped; with FLEETFIT_NO_SKIP set, as in CI, it throws instead.
 */
export function findProgram(...names: string[]): string | undefined {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const path = names.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
  if (path) return path;
  if (process.env.FLEETFIT_NO_SKIP) throw new Error(`${names[0]} is not on PATH, and FLEETFIT_NO_SKIP forbids a skip`);
  process.stderr.write(`${names[0]} is not on PATH, so the tests that need it are skipped\n`);
  return undefined;
}

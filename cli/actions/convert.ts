import { convert } from "../../sdk/formats/convert.js";
import type { Kind } from "../../sdk/formats/format.js";
import type { FormatName } from "../../sdk/formats/list.js";
import { Input } from "../../sdk/formats/read.js";
import { parseDocuments } from "../../sdk/formats/text/documents.js";
import { FleetfitError, type Warning } from "../../sdk/model/errors.js";
import { EXIT } from "../exit.js";
import type { FormatFlags, OutputFlags, PriceFlags, SaveFlags } from "../flags.js";
import { celFor } from "../input/cel.js";
import { isSameFile, readText } from "../input/files.js";
import { pricingFor } from "../input/prices.js";
import { jsonText } from "../output/json.js";
import { checkSaveTarget, overwriteError } from "../output/overwrite.js";
import { isNamedAsJson, writeAtomically } from "../output/save.js";
import { printNote, printWarning, write } from "../output/streams.js";
import { safeLines } from "../output/text.js";

interface Flags extends FormatFlags, OutputFlags, PriceFlags, SaveFlags {
  to: FormatName;
  as?: Kind;
  cpuHeadroom?: number;
  memoryHeadroom?: number;
}

/** Returns the same documents as JSON. Only Kubernetes has a way to hold several in one. */
function asJson(yaml: string, format: FormatName): string {
  const documents = format === "csv" || format === "needs" ? [] : parseDocuments(yaml).documents;
  if (format === "kubernetes") return jsonText({ apiVersion: "v1", kind: "List", items: documents });
  if (documents.length === 1) return jsonText(documents[0] as object);
  throw new FleetfitError(
    "invalid-value",
    `this cannot be written as ${format} in JSON; drop --json, or name the file otherwise`,
  );
}

export async function convertFile(path: string, flags: Flags): Promise<number> {
  const { to, as, format, namespace, save, column: columns } = flags;
  checkSaveTarget(flags);
  const { name, text } = await readText(path);
  const headroom = { cpu: flags.cpuHeadroom, memory: flags.memoryHeadroom };
  const warnings: Warning[] = [];
  const onWarning = (warning: Warning): void => {
    warnings.push(warning);
    printWarning(warning);
  };
  const price = await pricingFor(flags, readText);
  const cel = await celFor(text);
  if (save !== undefined && isSameFile(path, save)) {
    const input = new Input(text, { name, format, columns, cel });
    const keepsAll =
      input.format === "fleetfit" && to === "fleetfit" && input.holds().every((kind) => kind === (as ?? kind));
    if (!keepsAll) throw overwriteError(save, "it is the file to convert");
  }
  const converted = convert(text, { name, format, namespace, columns, cel, to, as, headroom, onWarning, price }).text;
  if (flags.strict && warnings.some(({ unchecked }) => unchecked)) {
    printNote("Wrote nothing: with --strict, all of the input must be checked.");
    return EXIT.unplaced;
  }
  const output = flags.json || (save !== undefined && isNamedAsJson(save)) ? asJson(converted, to) : converted;
  if (save !== undefined) await writeAtomically(save, output);
  // A table has no escapes of its own, and a pipe must get its cells as they are.
  else await write(process.stdout.isTTY ? safeLines(output.replaceAll("\r\n", "\n")) : output);
  return EXIT.done;
}

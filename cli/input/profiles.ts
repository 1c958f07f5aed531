import { Source } from "../../sdk/formats/source.js";
import { FleetfitError } from "../../sdk/model/errors.js";
import { type Profile, profilesSchema } from "../../sdk/model/intent/profile.js";
import { SHIPPED } from "../../sdk/model/intent/profiles.js";
import { fields } from "../../sdk/model/schema-parts.js";
import { versionSchema } from "../../sdk/model/schemas.js";
import { parse } from "../../sdk/model/validate.js";
import type { InputHost } from "./host.js";

const fileSchema = fields({ version: versionSchema, profiles: profilesSchema });

/** The `--profiles` file: JSON or YAML that holds `profiles: [...]`. */
export async function readProfiles(
  path: string | undefined,
  readText: InputHost["readText"],
): Promise<Profile[] | undefined> {
  if (path === undefined) return undefined;
  const { name, text } = await readText(path);
  const source = new Source(text, name);
  source.judgeRepeatedKeys("refuse");
  let document: number | undefined;
  try {
    if (/\S/.test(text)) source.checkText();
    const [first, second] = [...source.documents.keys()].filter((index) => source.documents[index] !== null);
    document = second ?? first;
    if (second !== undefined) throw new FleetfitError("syntax", "this is a second document; list all profiles in one");
    const { profiles } = parse(fileSchema, first === undefined ? {} : source.documents[first]);
    // Faults across entries are found here too, while they can still be given their line.
    SHIPPED.with(profiles);
    return profiles;
  } catch (error) {
    throw error instanceof FleetfitError ? source.locate(error, { document }) : error;
  }
}

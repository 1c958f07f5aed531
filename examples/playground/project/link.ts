// A link carries a project in its fragment, which a browser sends to no server.
import * as v from "valibot";
import { count } from "../../../cli/output/words.js";
import { type Project, projectSchema } from "./project.js";

const PREFIX = "#project=";
/** Chat and mail programs cut links that are much longer. The limit also bounds what a link can unpack to. */
const MAX_LENGTH = 8000;

function through(bytes: BlobPart, transform: CompressionStream | DecompressionStream): Response {
  return new Response(new Blob([bytes]).stream().pipeThrough(transform));
}

export async function linkTo(project: Project): Promise<string> {
  const packed = await through(JSON.stringify(project), new CompressionStream("deflate")).arrayBuffer();
  const length = Math.ceil((packed.byteLength * 4) / 3);
  if (length > MAX_LENGTH) {
    const sizes = `${count(length)} characters, and the limit is ${count(MAX_LENGTH)}`;
    throw new Error(`These files are too large for a link: it would have ${sizes}. Download them instead.`);
  }
  const base64 = btoa(String.fromCharCode(...new Uint8Array(packed)));
  const code = base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
  return new URL(PREFIX + code, location.href).href;
}

/** Returns the project in the page's address, if it has one, and clears it there so that a reload keeps later edits. */
export async function takeLinkedProject(): Promise<Project | undefined> {
  if (!location.hash.startsWith(PREFIX)) return undefined;
  const code = location.hash.slice(PREFIX.length, PREFIX.length + MAX_LENGTH);
  history.replaceState(null, "", location.pathname + location.search);
  try {
    const packed = Uint8Array.from(atob(code.replaceAll("-", "+").replaceAll("_", "/")), (byte) => byte.charCodeAt(0));
    return v.parse(projectSchema, await through(packed, new DecompressionStream("deflate")).json());
  } catch {
    throw new Error("This link is damaged, or was cut short. Your own files are as you left them.");
  }
}

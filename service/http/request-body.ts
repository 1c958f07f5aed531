import type { IncomingMessage } from "node:http";
import { parseJson } from "../../sdk/formats/text/json.js";
import { FleetfitError } from "../../sdk/model/errors.js";
import { SERVICE_LIMITS } from "../controller/limits.js";
import { ServiceError } from "../protocol/errors.js";

function checkSize(bytes: number): void {
  if (bytes > SERVICE_LIMITS.bodyBytes)
    throw new ServiceError("too-large", `a body may have up to ${SERVICE_LIMITS.bodyBytes.toLocaleString("en")} bytes`);
}

/** The content type is not looked at, since `curl -d` sends a wrong one. */
export async function readJson(request: IncomingMessage): Promise<unknown> {
  checkSize(Number(request.headers["content-length"] ?? 0));
  const chunks: Buffer[] = [];
  let bytes = 0;
  // The connection must outlive a refusal, to carry it.
  for await (const chunk of request.iterator({ destroyOnReturn: false })) {
    bytes += chunk.length;
    checkSize(bytes);
    chunks.push(chunk);
  }
  const { documents, repeatedKeys } = parseJson(new TextDecoder().decode(Buffer.concat(chunks)));
  if (documents.length !== 1) throw new FleetfitError("syntax", "the body must be one JSON object");
  if (repeatedKeys.length > 0)
    throw new FleetfitError("syntax", "this key is given twice", { segments: repeatedKeys[0].segments });
  return documents[0];
}

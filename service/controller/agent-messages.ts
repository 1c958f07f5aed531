// An agent is another machine, so what it sends is checked like any other input.
import * as v from "valibot";
import { parseJson } from "../../sdk/formats/text/json.js";
import { decimal, dictionary, integer, name, text } from "../../sdk/model/schema-parts.js";
import { nodeSchema } from "../../sdk/model/schemas.js";
import { parse } from "../../sdk/model/validate.js";
import { reportSchema } from "../../sdk/scheduler/options.js";
import type { ServiceErrorCode } from "../protocol/errors.js";
import type { AgentMessage } from "../protocol/messages.js";

const MAX_TEXT_LENGTH = 4096;

const id = v.object({ attempt: integer(0), index: integer(0) });
const read = integer(0);
const shortText = v.pipe(
  text,
  v.transform((whole) => whole.slice(0, MAX_TEXT_LENGTH)),
);
const code = v.pipe(
  shortText,
  v.transform((each) => each as ServiceErrorCode),
);

const SCHEMAS: { [M in AgentMessage as M["type"]]: v.GenericSchema<unknown, Omit<M, "type">> } = {
  hello: v.object({ version: shortText, node: nodeSchema, tasks: v.array(id) }),
  heartbeat: v.object({ usage: v.optional(dictionary(decimal(0))) }),
  started: v.object({ id }),
  key: v.object({ id, key: name, value: v.optional(v.unknown(), null) }),
  report: v.object({ id, report: v.object(reportSchema.entries) }),
  ended: v.object({ id, result: v.union([v.object({ exitCode: integer() }), v.object({ error: shortText })]) }),
  "read-opened": v.object({ read }),
  "read-chunk": v.object({ read, base64: text }),
  "read-ended": v.object({ read, error: v.optional(v.object({ code, message: shortText })) }),
};

const envelopeSchema = v.object({ type: text });

/** Returns undefined for a type that a later release has added. */
export function parseAgentMessage(frame: string): AgentMessage | undefined {
  const [message] = parseJson(frame).documents;
  const { type } = parse(envelopeSchema, message);
  if (!Object.hasOwn(SCHEMAS, type)) return undefined;
  return { ...parse(SCHEMAS[type as AgentMessage["type"]], message), type } as AgentMessage;
}

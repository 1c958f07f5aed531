import { connect, printAnswer } from "../service/connect.js";
import type { ClientFlags } from "../service/flags.js";
import { tokenTable } from "../service/views.js";

export async function create(
  flags: ClientFlags & { join?: boolean; user?: string; description?: string },
): Promise<void> {
  const { join, user, description } = flags;
  const token = await (await connect(flags)).createToken({ kind: join ? "join" : "user", user, description });
  await printAnswer(flags, token, [token.secret]);
}

export async function list(flags: ClientFlags): Promise<void> {
  const tokens = await (await connect(flags)).listTokens();
  await printAnswer(flags, { tokens }, tokenTable(tokens));
}

export async function revoke(id: string, flags: ClientFlags): Promise<void> {
  await (await connect(flags)).deleteToken(id);
}

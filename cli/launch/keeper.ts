// The agent starts this. It is a program of its own, since the whole command would add to the keeper's memory.
import { serveKeeper } from "../../service/agent/keeper/serve.js";

await serveKeeper();

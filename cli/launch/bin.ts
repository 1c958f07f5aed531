#!/usr/bin/env node
import { fileURLToPath } from "node:url";
import { CommandScript } from "./script.js";

await new CommandScript(fileURLToPath(new URL("command", import.meta.url))).run();

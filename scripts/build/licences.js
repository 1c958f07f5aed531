import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { bundledPackages } from "./bundle.js";

function noticeOf(folder) {
  const { name, version, license } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const files = readdirSync(folder).filter((file) => /^(licen[cs]e|notice)/i.test(file));
  const texts = files.map((file) => readFileSync(join(folder, file), "utf8").trim());
  if (texts.length === 0) throw new Error(`${name} is bundled, but has no licence file to pass on`);
  return [`${name} ${version} (${license})`, ...texts].join("\n\n");
}

/** Passes on the licence of every library that has been bundled. */
export function writeLicences(path) {
  const notices = [...bundledPackages].sort().map(noticeOf);
  const parts = ["The files in this folder include code from these libraries.", ...notices];
  writeFileSync(path, `${parts.join(`\n\n${"-".repeat(80)}\n\n`)}\n`);
}

// Generates the AssemblyScript side of `sdk/engine/layout.ts`: a class for each record, the policies and the constants.
import { writeFileSync } from "node:fs";
import { build } from "esbuild";

/** `CARD_TERM` becomes `CardTerm`, and `best-fit` becomes `BestFit`. */
function pascalCase(name) {
  return name.toLowerCase().replace(/(?:^|[_-])(.)/g, (_, initial) => initial.toUpperCase());
}

/** The compiler chooses the offsets of a class, so each is checked against the SDK's at compile time. */
function declareRecord(name, { fields, bytes, i32, f32, f64 }) {
  const className = pascalCase(name);
  const offsetOf = (field) => (field in f64 ? 8 * f64[field] : 4 * (i32[field] ?? f32[field]));
  return [
    `@unmanaged export class ${className} {`,
    ...Object.entries(fields).map(([field, type]) => `  ${field}: ${type === "address" ? "usize" : type};`),
    "}",
    `export const ${name}_BYTES: usize = ${bytes};`,
    ...Object.keys(fields).map(
      (field) =>
        `if (offsetof<${className}>("${field}") != ${offsetOf(field)}) ERROR("the SDK has ${className}.${field} elsewhere");`,
    ),
  ];
}

export async function writeKernelLayout(file) {
  const outfile = "build/layout.js";
  await build({ entryPoints: ["sdk/engine/layout.ts"], outfile, bundle: true, format: "esm", packages: "external" });
  const { KERNEL_CONSTANTS, KERNEL_POLICY, KERNEL_RECORDS } = await import(`../../${outfile}`);
  const lines = [
    "// The build generates this file from sdk/engine/layout.ts.",
    ...Object.entries(KERNEL_CONSTANTS).map(([name, value]) => `export const ${name}: i32 = ${value};`),
    "export const enum Policy {",
    ...Object.entries(KERNEL_POLICY).map(([name, number]) => `  ${pascalCase(name)} = ${number},`),
    "}",
    ...Object.entries(KERNEL_RECORDS).flatMap(([name, layout]) => declareRecord(name, layout)),
  ];
  writeFileSync(file, `${lines.join("\n")}\n`);
}

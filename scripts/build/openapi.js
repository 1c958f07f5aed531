// Writes the OpenAPI document that a controller also serves.
import { writeFileSync } from "node:fs";
import { build } from "esbuild";

export async function writeOpenApi(file) {
  const outfile = "build/openapi.js";
  const contents = `
    import { openApiDocument } from "./service/http/openapi.ts";
    import { allRoutes } from "./service/http/routes/index.ts";
    export default openApiDocument(allRoutes({}));`;
  await build({ stdin: { contents, resolveDir: "." }, outfile, bundle: true, format: "esm", packages: "external" });
  const { default: document } = await import(`../../${outfile}`);
  writeFileSync(file, `${JSON.stringify(document, null, 2)}\n`);
}

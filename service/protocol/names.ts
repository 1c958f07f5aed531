import * as v from "valibot";
import { name } from "../../sdk/model/schema-parts.js";

const MAX_NAME_LENGTH = 256;

/** A name must fit in a URL's path and in a database's index. PostgreSQL refuses NUL, and alters a lone surrogate. */
export const nameSchema = v.pipe(
  name,
  v.maxLength(MAX_NAME_LENGTH),
  v.check((text) => !/[\p{Cc}\p{Cs}]|^\.\.?$/u.test(text), 'a name; use no control characters, and not "." or ".."'),
);

export const secretSchema = v.pipe(
  v.string("text"),
  v.regex(/^[!-~]{16,256}$/, "a token; use 16 to 256 ASCII characters, and no spaces"),
);

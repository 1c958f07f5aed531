import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";

/** The link is shown as well as copied, since a browser may refuse the clipboard. */
export function SharedLink({ href }: { href: string }): JSX.Element {
  const [isCopied, setCopied] = useState(false);
  useEffect(() => {
    navigator.clipboard?.writeText(href).then(
      () => setCopied(true),
      () => setCopied(false),
    );
  }, [href]);
  return (
    <label class="shared">
      {isCopied ? "Copied. " : ""}This link holds your files, settings and outages, for anyone who has it to read.
      <input type="text" readOnly value={href} onFocus={(event) => event.currentTarget.select()} />
    </label>
  );
}

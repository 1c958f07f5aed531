// Users' names reach the report only through `text` and `data`.

export function text(value: string): string {
  return value.replace(/[&<>"']/g, (mark) => `&#${mark.charCodeAt(0)};`);
}

/** Writes JSON that cannot close the script element that holds it. */
export function data(value: unknown): string {
  return JSON.stringify(value).replaceAll("<", "\\u003c");
}

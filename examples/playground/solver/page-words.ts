// The shared code advises flags, and the page has a control in the place of each.

const CONTROLS: [RegExp, string][] = [
  [/(?:give|choose one with) --column "?(.+?)"?$/, "type $1 under Columns"],
  [/with --region, or the option "region"/, "under Region"],
  [/give one with --prices/, "open one"],
  [/give its file with --fleet too/, "give its file the role Fleet, or both roles"],
  [/, instead of --placed-by plan,/, ""],
];

export function inPageWords(message: string): string {
  return CONTROLS.reduce((text, [flag, control]) => text.replace(flag, control), message);
}

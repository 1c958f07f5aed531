// Reads what `nvidia-smi -L` and `nvidia-smi topo -m` print. Other lines, such as legends and prompts, are passed over.
import type { LinkClass } from "../../model/card-types.js";
import { FleetfitError, show } from "../../model/errors.js";
import { checkLimit } from "../../model/limits.js";

export interface ListedCard {
  model: string;
  id: string;
  instances: { profile: string; id: string }[];
}

/** A card's row of the matrix. The affinities are lists such as `0-47,96-143`, where the row gives them. */
export interface MatrixRow {
  /** These are its links to each card, by number. The link to itself is undefined. */
  links: (LinkClass | undefined)[];
  cpus?: string | undefined;
  numa?: string | undefined;
}

/** Each list is by card number, and is empty if the text lacks that command's output. */
export interface Output {
  cards: ListedCard[];
  matrix: MatrixRow[];
}

const MAX_CARDS = 256;
/** The header is underlined even in a file, and a copy from a terminal may keep the code without its first byte. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: it starts a terminal's escape code
const ESCAPE_CODE = /(?:\x1b|\^\[)?\[[\d;]{0,12}m/g;
const CARD_LINE = /^GPU (\d+): (.*) \(UUID: ([^\s)]+) ?\)$/;
const INSTANCE_LINE = /^MIG (\S+) Device \d+: \(UUID: ([^\s)]+) ?\)$/;
const HEADER = /^GPU\d+ (?:GPU\d|NIC\d|mlx\d|(?:\S+ ){0,64}CPU Affinity)/;
const AFFINITY_TITLES = /CPU Affinity|NUMA Affinity|GPU NUMA ID/g;
const LINK = /^(?:NV[1-9]\d?|PIX|PXB|PHB|NODE|SYS)$/;
const NUMBER_LIST = /^\d{1,5}(?:-\d{1,5})?(?:,\d{1,5}(?:-\d{1,5})?)*$/;

/** Pasted copies have blanks for tabs, so the kind and the amount of white space mean nothing. */
function linesOf(text: string): string[] {
  return text.split(/\r\n?|\n/).map((line) => line.replace(ESCAPE_CODE, "").replace(/\s+/g, " ").trim());
}

export function isNvidiaSmiOutput(text: string): boolean {
  const start = text.slice(0, 4096);
  return start.includes("GPU") && linesOf(start).some((line) => CARD_LINE.test(line) || HEADER.test(line));
}

function refuse(problem: string, line: number): never {
  throw new FleetfitError("invalid-value", problem, { line });
}

function checkNext(number: number, expected: number, line: number): void {
  checkLimit(expected + 1, MAX_CARDS, "cards in one machine's output");
  if (number < expected) refuse(`GPU ${number} is listed twice; give each machine a file of its own`, line);
  if (number > expected) refuse(`GPU ${expected} is missing before this line; save the whole output`, line);
}

interface Header {
  line: number;
  cards: number;
  /** The NICs have columns too, after the cards. */
  devices: number;
  affinities: string[];
}

function readHeader(text: string, line: number): Header {
  const devices = text.replace(AFFINITY_TITLES, "").trim().split(" ");
  const cards = devices.filter((title) => /^GPU\d+$/.test(title)).length;
  return { line, cards, devices: devices.length, affinities: text.match(AFFINITY_TITLES) ?? [] };
}

function readRow(cells: readonly string[], header: Header, above: readonly MatrixRow[], line: number): MatrixRow {
  const card = above.length;
  if (cells.length < header.devices) refuse(`the row of GPU${card} is cut short; save it without wrapped lines`, line);
  const links = cells.slice(0, header.cards).map((cell, other) => {
    if (other === card)
      return cell === "X" ? undefined : refuse(`GPU${card} has ${show(cell)}, not X, for itself`, line);
    // Drivers before 2018 say SOC.
    const link = cell === "SOC" ? "SYS" : cell;
    if (!LINK.test(link))
      refuse(`${show(cell)} is no class of link; the classes are NV#, PIX, PXB, PHB, NODE and SYS`, line);
    const back = above[other]?.links[card] ?? link;
    if (back !== link) refuse(`GPU${card} has ${link} to GPU${other}, whose own row says ${back}`, line);
    return link as LinkClass;
  });
  // Only the first affinity is ever empty, so the cells are counted from the right.
  const rest = cells.slice(header.devices);
  const [cpus, numa] = ["CPU Affinity", "NUMA Affinity"].map((title) => {
    const column = header.affinities.indexOf(title);
    const cell = column < 0 ? undefined : rest[column - Math.max(0, header.affinities.length - rest.length)];
    if (cell === undefined || cell === "N/A") return undefined;
    return NUMBER_LIST.test(cell) ? cell : refuse(`${show(cell)} is no ${title}, such as 0-47,96-143`, line);
  });
  return { links, cpus, numa };
}

export function readOutput(text: string): Output {
  const { cards, matrix }: Output = { cards: [], matrix: [] };
  let header: Header | undefined;
  linesOf(text).forEach((content, index) => {
    const line = index + 1;
    const card = CARD_LINE.exec(content);
    const instance = INSTANCE_LINE.exec(content);
    if (card) {
      checkNext(Number(card[1]), cards.length, line);
      cards.push({ model: card[2], id: card[3], instances: [] });
    } else if (instance) {
      const owner = cards.at(-1) ?? refuse("this MIG instance is under no GPU; save the whole output", line);
      owner.instances.push({ profile: instance[1], id: instance[2] });
    } else if (HEADER.test(content)) {
      if (header) refuse("this is a second matrix; give each machine a file of its own", line);
      header = readHeader(content, line);
    } else if (header && /^GPU\d+ /.test(content)) {
      const [title, ...cells] = content.split(" ");
      checkNext(Number(title.slice(3)), matrix.length, line);
      matrix.push(readRow(cells, header, matrix, line));
    } else if (/^(?:GPU \d+:|MIG \d)/.test(content)) {
      refuse(`${show(content)} is not a whole line of nvidia-smi -L, which ends in (UUID: …)`, line);
    }
  });
  if (header && header.cards !== matrix.length) {
    refuse(`the matrix has ${header.cards} GPU columns, but ${matrix.length} rows; save the whole output`, header.line);
  }
  return { cards, matrix };
}

/** Expands a list such as `0-3,8`, the form in which Linux too writes sets of cores. */
export function numbersIn(list = ""): Set<number> {
  const numbers = new Set<number>();
  const ranges = [...list.matchAll(/(\d+)(?:-(\d+))?/g)].map(([, first, last = first]) => [
    Number(first),
    Number(last),
  ]);
  let next = 0;
  for (const [first, last] of ranges.sort(([a], [b]) => a - b)) {
    for (next = Math.max(next, first); next <= last; next++) numbers.add(next);
  }
  return numbers;
}

import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { readFleet, writeFleet } from "../../sdk/formats/index.js";
import { inspectTogether } from "../../sdk/formats/inspect.js";
import { createFleet } from "../../sdk/index.js";
import { refusal, withWarnings } from "./support.js";

const BOX = readFileSync("examples/gpu-machines/box.txt", "utf8");
const [LIST, MATRIX] = [BOX.slice(0, BOX.indexOf("\t")), BOX.slice(BOX.indexOf("\t"))];
const nodeOf = (text, name = "box.txt") => readFleet(text, { name }).nodes[0];

/** Prints a matrix of cards with `link(a, b)` between them, and the given affinity columns. */
function matrix(count, link, titles = [], affinity = () => []) {
  const cards = [...Array(count).keys()];
  const row = (a) => [`GPU${a}`, ...cards.map((b) => (a === b ? " X " : link(a, b))), ...affinity(a)];
  return [["", ...cards.map((a) => `GPU${a}`), ...titles], ...cards.map(row)]
    .map((cells) => cells.join("\t"))
    .join("\n");
}

test("both commands together give cards, links, groups, domains and instances", () => {
  const { id, resources, numa, gpus, gpuLinks } = nodeOf(BOX);
  expect([id, resources, numa]).toEqual(["box", { cpu: 96 }, [{ cpu: 48 }, { cpu: 48 }]]);
  expect(gpus.map((card) => card.id)).toEqual(BOX.match(/GPU-[\w-]+/g));
  expect(gpus.map((card) => card.numa)).toEqual([0, 0, 0, 1, 1, 1]);
  expect(gpus.map((card) => card.labels?.nvlink.at(-1) ?? "-").join("")).toBe("00-11-");
  expect(gpus[5].mig.map((instance) => instance.profile)).toEqual(["3g.40gb", "2g.20gb", "1g.10gb", "1g.10gb"]);
  expect(gpus[5].mig.map((instance) => instance.id)).toEqual(BOX.match(/MIG-[\w-]+/g));
  expect(gpuLinks.map(({ cards, link }) => `${cards} ${link}`)).toEqual([
    ...["0,1 NV12", "0,2 NODE", "1,2 NODE"],
    ...["3,4 NV12", "3,5 NODE", "4,5 NODE"],
  ]);
  expect(readFleet(writeFleet({ nodes: [nodeOf(BOX)] })).nodes).toEqual([nodeOf(BOX)]);
});

test.each([
  ["the other order", `${MATRIX}\n${LIST}`],
  ["CRLF", BOX.replaceAll("\n", "\r\n")],
  ["blanks for tabs", BOX.replaceAll("\t", "    ")],
  ["an underlined header", BOX.replace("\tGPU0", "\t\x1b[4mGPU0").replace("NUMA ID", "NUMA ID\x1b[0m")],
  ["codes without their first byte", BOX.replace("\tGPU0", "\t[4mGPU0").replace("NUMA ID", "NUMA ID[0m")],
  ["prompts", `me@box:~$ nvidia-smi -L\n${LIST}me@box:~$ nvidia-smi topo -m\n${MATRIX}`],
  ["SOC for SYS", BOX.replaceAll("SYS", "SOC")],
])("%s changes nothing", (_, text) => expect(nodeOf(text)).toEqual(nodeOf(BOX)));

test("two files are paired by their names, or as the only two", () => {
  const read = (files) => inspectTogether(Object.entries(files).map(([name, text]) => ({ name, text })));
  const nodes = (files) => read(files).flatMap(({ fleet }) => fleet.nodes);
  expect(nodes({ "cards.txt": LIST, "box.txt": MATRIX })).toEqual([nodeOf(BOX)]);
  const other = LIST.replaceAll("A100", "A800");
  const pairs = { "a.topo.txt": MATRIX, "b/topo.txt": MATRIX, "b/list.txt": other, "a.list.txt": LIST };
  expect(nodes(pairs)).toEqual([nodeOf(BOX, "a"), nodeOf(other + MATRIX, "b")]);
  expect(read({ a: MATRIX, b: MATRIX, c: LIST })[2].errors[0].message).toMatch(/do not tell which files/);
});

test("a mesh falls into groups in which every two cards are linked", () => {
  // Cards of one parity are all linked, and each has one link to the other half.
  const mesh = matrix(8, (a, b) => (a % 2 === b % 2 || a >> 1 === b >> 1 ? "NV1" : "SYS"));
  const fleet = createFleet(readFleet(mesh));
  const { placements } = fleet.plan({ id: "four", replicas: 2, gpu: { count: 4, together: "nvlink" } });
  expect(placements.map(({ gpus }) => gpus.join("")).sort()).toEqual(["0246", "1357"]);
});

test.each([
  ["only cores", ["CPU Affinity"], (card) => [card ? "0-3" : "4-7"], [1, 0], [{ cpu: 4 }, { cpu: 4 }]],
  ["no cores", ["CPU Affinity", "NUMA Affinity"], (card) => ["", 2 * card], [0, 2], [{}, {}, {}]],
  ["one domain", ["CPU Affinity", "NUMA Affinity"], () => ["0-7", "", "N/A"], [undefined, undefined], undefined],
])("NUMA domains from %s", (_, titles, affinity, ofCards, domains) => {
  const { gpus, numa } = nodeOf(matrix(2, () => "SYS", titles, affinity));
  expect([gpus.map((card) => card.numa), numa]).toEqual([ofCards, domains]);
});

test("what the output does not tell is named", () => {
  const text = matrix(1, String, ["CPU Affinity", "NUMA Affinity"], () => ["0-7", "0-1"]);
  expect(withWarnings((onWarning) => readFleet(text, { onWarning })).warnings).toEqual([
    expect.stringMatching(/no memory or card models/),
    expect.stringMatching(/GPU0 is near the NUMA domains 0-1/),
  ]);
});

test("instances that our tables lack can still be placed", () => {
  const fleet = createFleet(readFleet(LIST.replace("3g.40gb", "1c.3g.40gb")));
  expect(fleet.capacity({ id: "a", gpu: { profile: "1c.3g.40gb" } }).copies).toBe(1);
  expect(fleet.capacity({ id: "a", gpu: { profile: "1g.10gb" } }).copies).toBe(2);
});

test.each([
  [LIST + LIST, /box.txt, line 11.*GPU 0 is listed twice/],
  [BOX.replace(/^GPU 1.*\n/m, ""), /box.txt, line 2.*GPU 1 is missing/],
  [BOX.replace(/^GPU5.*\n/m, ""), /6 GPU columns, but 5 rows/],
  [BOX.replace("NV12", "NV4"), /GPU1 has NV12 to GPU0, whose own row says NV4/],
  [BOX.replace("NV12", "WIFI"), /"WIFI" is no class of link/],
  [LIST + matrix(2, () => "SYS"), /the matrix has 2 cards, but the list has 6/],
  [LIST.slice(0, -10), /box.txt, line 10.*not a whole line/],
])("a damaged copy is refused (%#)", (text, message) => expect(refusal(() => nodeOf(text)).message).toMatch(message));

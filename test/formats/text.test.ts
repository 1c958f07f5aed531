import fc from "fast-check";
import { expect, test } from "vitest";
import { readFleet, readWorkloads } from "../../sdk/formats/index.js";
import { parseJson } from "../../sdk/formats/text/json.js";
import { countKeys } from "../../sdk/formats/text/json-scan.js";
import { refusal } from "./support.js";

const laughs = ["a0: &a0 [x, x, x, x, x, x, x, x, x, x]"];
for (let i = 1; i < 12; i++) laughs.push(`a${i}: &a${i} [${Array(10).fill(`*a${i - 1}`)}]`);
const chain = ["a0: &a0 [x]", ...Array.from({ length: 200 }, (_, i) => `a${i + 1}: &a${i + 1} [*a${i}]`)];

test.each([
  ["an empty file", " \n", "syntax", "f: the input is empty"],
  ["only comments", "# soon\n", "missing-key", "f: there is no fleet"],
  ["a binary file", "PK\x03\x04\0\0", "syntax", "binary"],
  ["prose", "Dear all\n", "unknown-format", 'starts with "Dear all'],
  ["broken YAML", "nodes:\n  - id: a\n - id: b\n", "syntax", "f, line 3: this is not valid YAML"],
  ["broken JSON", '{"nodes": [\n{"id": "a"}\n{"id": "b"}]}', "syntax", "f, line 3"],
  ["long JSON that is cut short", `{"nodes": [\n${'{"id": "a"},\n'.repeat(1e5)}{"id`, "syntax", "line 100002"],
  ["a repeated YAML key", "nodes:\n  - id: a\n    id: b\n", "syntax", 'line 3: nodes[0].id: duplicate key "id"'],
  [
    "a repeated JSON key",
    '{"nodes": [{}, {"id": "a",\n"i\\u0064" : "b"}]}',
    "syntax",
    "line 2: nodes[1].id: duplicate",
  ],
  ["deep JSON", `{"nodes":${"[".repeat(1e5)}${"]".repeat(1e5)}}`, "limit-exceeded", "nesting"],
  ["deep YAML", `nodes: ${"[".repeat(1e5)}${"]".repeat(1e5)}`, "limit-exceeded", "nesting"],
  ["aliases that multiply", laughs.join("\n"), "limit-exceeded", "aliases"],
  ["aliases that nest", chain.join("\n"), "limit-exceeded", "nesting"],
  ["an alias inside itself", "nodes: &a\n  - *a\n", "syntax", 'line 2: the alias "a"'],
  [
    "a fault in JSON",
    '{"nodes": [\n{"id": "a"},\n{"id": "b",\n"count": -1}]}',
    "invalid-value",
    "line 4: nodes[1].count",
  ],
  ["a fault in a later document", "nodes: []\n---\n---\nnodes: 3\n", "invalid-value", "f, document 3, line 4: nodes"],
])("%s is refused", (_, text, code, message) => {
  const error = refusal(() => readFleet(text, { name: "f" }));
  expect([error.code, error.message]).toEqual([code, expect.stringContaining(message)]);
});

test.each([
  ["a byte-order mark", '\uFEFF{"workloads": [{"id": "a"}, {"id": "b"}]}'],
  ["JSON Lines", '{"id": "a"}\n{"id": "b"}\n'],
  ["JSON with a comment and a trailing comma", '[{"id": "a"}, # first\n {"id": "b"},]'],
  ["several documents and CRLF", "---\r\nworkloads: [{ id: a }]\r\n---\r\n---\r\nid: b\r\n"],
  ["merge keys", "- &base { id: a }\n- { <<: *base, id: b }\n"],
])("%s is read", (_, text) => {
  expect(readWorkloads(text)).toEqual([{ id: "a" }, { id: "b" }]);
});

test("a repeated JSON key is found among any keys and strings, and only then", () => {
  const tricky = fc.string({ unit: fc.constantFrom('"', "\\", ":", " ", ",", "{", "]", "a") });
  const map = fc.dictionary(tricky, fc.oneof(tricky, fc.array(tricky), fc.jsonValue({ maxDepth: 2 })));
  const property = fc.property(map, tricky, fc.nat(2), (value, key, indent) => {
    const [text, quoted] = [JSON.stringify(value, null, indent), JSON.stringify(key)];
    expect(parseJson(text).repeatedKeys).toEqual([]);
    const { repeatedKeys } = parseJson(`[${text}, {${quoted}: ${text}, ${quoted} : 1}]`);
    expect(repeatedKeys.map(({ segments }) => segments)).toEqual([[1, key]]);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test("JSON's keys are counted, whatever its strings hold", () => {
  const tricky = fc.string({ unit: fc.constantFrom(...'":\\ ,[{aº'), maxLength: 4 });
  const entries = fc.array(fc.tuple(tricky, fc.array(tricky, { maxLength: 2 })), { maxLength: 5 });
  const holds = fc.property(entries, fc.constantFrom("", " "), (pairs, gap) => {
    const members = pairs.map(
      ([key, list]) => `${JSON.stringify(key)}${gap}:${gap}${JSON.stringify(list.length === 1 ? list[0] : list)}`,
    );
    expect(countKeys(`{${members.join(`,${gap}`)}}`)).toBe(pairs.length);
  });
  fc.assert(holds, { seed: 1, numRuns: 1000 });
});

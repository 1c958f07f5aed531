import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync, realpathSync, renameSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { readInside } from "../../../service/agent/files.js";
import { LogWriter } from "../../../service/agent/keeper/log-writer.js";
import { readLog } from "../../../service/agent/logs.js";
import { newFolder } from "../support/cluster.js";

/** Makes a task's folder with whatever the script leaves there, beside a file and a folder that it must not reach. */
function folderWith(script) {
  const home = realpathSync(newFolder());
  const root = join(home, "output");
  for (const folder of [root, `${root}-2`]) mkdirSync(folder);
  for (const file of ["secret", "output-2/secret"]) writeFileSync(join(home, file), "secret");
  execFileSync("sh", ["-c", script], { cwd: root });
  return { home, root, read: async (path) => text(await readInside(root, path)) };
}

const logIn = (home) => text(readLog(home, { expectsMore: () => false, signal: new AbortController().signal }));

test("files, links that stay inside, and listings are served", async () => {
  const { read } = folderWith("mkdir d; echo 1 >d/a; ln -s d/a in; ln -s ../secret out; ln -s . loop; mkfifo pipe");
  expect(await Promise.all(["d/a", "/d/../in", "loop/d/a", "d"].map(read))).toEqual(["1\n", "1\n", "1\n", "a\n"]);
  expect((await read("")).trim().split("\n").sort()).toEqual(["d/", "in"]);
});

test.each([
  ["true", "../secret", 404],
  ["true", "../output-2/secret", 404],
  ["true", "..", 404],
  ["true", "a\0b", 404],
  ["ln -s ../secret a", "a", 404],
  ["ln -s .. a", "a/secret", 404],
  ["ln -s a a", "a", 404],
  ["ln ../secret a", "a", 403],
  ["mkfifo a", "a", 403],
  ["cd ..; rmdir output; ln -s output-2 output", "secret", 404],
])("after `%s`, %j is refused", async (script, path, status) => {
  await expect(folderWith(script).read(path)).rejects.toMatchObject({ status });
});

test("a folder that keeps turning into a link gives nothing away", async () => {
  const { root, read } = folderWith("mkdir real; printf mine >real/secret; ln -s ../output-2 link");
  const swap = `for (const end = Date.now() + 60000; Date.now() < end; )
    for (const name of ["real", "link"]) { fs.renameSync(name, "a"); fs.renameSync("a", name); }`;
  const swapper = spawn(process.execPath, ["-e", swap], { cwd: root });
  onTestFinished(async () => void (swapper.kill() && (await once(swapper, "exit"))));
  const served = [];
  while (served.length < 10)
    served.push(
      ...(await read("a/secret").then(
        (content) => [content],
        () => [],
      )),
    );
  expect(new Set(served)).toEqual(new Set(["mine"]));
});

test("a link in a log's place is neither written nor read, and the log says what it lost", async () => {
  const { home } = folderWith("true");
  symlinkSync("../secret", join(home, "output/log.0"));
  const writer = new LogWriter(join(home, "output"), 2 ** 16);
  onTestFinished(() => writer.close());
  writer.write(Buffer.from("first"));
  expect([await logIn(join(home, "output")), readFileSync(join(home, "secret"), "utf8")]).toEqual(["", "secret"]);
  renameSync(join(home, "output/log.0"), join(home, "output/gone"));
  writer.write(Buffer.from("second"));
  expect(await logIn(join(home, "output"))).toBe("\nfleetfit: 5 bytes could not be saved\nsecond");
});

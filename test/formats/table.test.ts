import { describe, expect, test } from "vitest";
import { readFleet, readWorkloads } from "../../sdk/formats/index.js";
import { inspect } from "../../sdk/formats/inspect.js";
import { refusal, withWarnings } from "./support.js";

const nodes = (text) => readFleet(text).nodes;

describe("an inventory", () => {
  test.each([
    ["plain", "id,cpu,memory\na,2.5,8Gi\nb,4,1024Gi\n"],
    [
      "with a byte-order mark, capitals, CRLF and empty rows",
      "\uFEFFID,CPU,Memory\r\na,2.5,8Gi\r\n,,\r\nb,4,1Ti\r\n\r\n",
    ],
    ["with semicolons and decimal commas", "id;cpu;memory\na;2,5;8Gi\nb;4;1.024 GiB\n"],
    ["with a separator hint", "sep=;\nid;cpu;memory\na;2,5;8Gi\nb;4;1 024 gib\n"],
    ["with quoted commas", '"id","cpu","memory"\n"a","2.5","8 GiB"\n"b","4","1,024 GiB"'],
    ["with tabs", "name\tvCPUs\tRAM\na\t2.5\t8 GiB\nb\t4 cores\t1 TiB"],
    ["under a title, padded", 'Servers: March,,\n,,\n id , cpu , memory \na, 2.5, "8Gi"\nb, 4, 1Ti\n'],
    ["with units in the titles", 'Host name,CPU (milli),Memory [MiB]\na,"2,500",8192\nb,4E+3,"1,048,576"\n'],
    ["with empty columns and a repeated header", ",id,cpu,memory,\n,a,2.5,8Gi,\n,id,cpu,memory,\n,b,4,1Ti,,\n"],
    ["with comments, a total and a note", "id,cpu,memory\n# rack 1\na,2.5,8Gi\nb,4,1Ti\nTotal,6.5,\nSaved on Monday\n"],
    ["pasted from Markdown", "```csv\nid,cpu,memory\na,2.5,8Gi\nb,4,1Ti\n```\n"],
    ["with old Mac line ends", "id,cpu,memory\ra,2.5,8Gi\rb,4,1Ti\r"],
    ["as openb has it", "sn,cpu_milli,memory_mib,gpu,model\na,2500,8192,0,\nb,4000,1048576,0,\n"],
  ])("reads the same %s", (_, text) => {
    expect(nodes(text)).toEqual([
      { id: "a", resources: { cpu: 2.5, memory: "8Gi" } },
      { id: "b", resources: { cpu: 4, memory: "1Ti" } },
    ]);
  });

  test("gives every field", () => {
    const text = `id,name,count,gpus,model,vram,Zone,labels,labels.Team,resources.fpga,capabilities,taints,state,Cost per hour
g,Big one,2,4,T4,16Gi,a,rack=r1 row=east wing,ml,2,cuda|rdma,only=ml:NoExecute,Cordoned,$1.50`;
    expect(nodes(text)).toEqual([
      {
        id: "g",
        count: 2,
        gpus: [{ count: 4, model: "T4", resources: { memory: "16Gi" } }],
        labels: { name: "Big one", zone: "a", rack: "r1", row: "east wing", Team: "ml" },
        resources: { fpga: 2 },
        capabilities: ["cuda", "rdma"],
        taints: [{ key: "only", value: "ml", effect: "NoExecute" }],
        state: "cordoned",
        costPerHour: 1.5,
      },
    ]);
  });

  test("passes over no row or column in silence", () => {
    const { result, warnings } = withWarnings((onWarning) => readFleet(",id,cpu\n0,#1,2\n,Rack 2,", { onWarning }));
    expect(result.nodes.map(({ id }) => id)).toEqual(["#1", "Rack 2"]);
    expect(warnings).toEqual([
      expect.stringContaining("column 1 has no title"),
      expect.stringContaining("nothing but its id"),
    ]);
    expect(nodes("id,cpu\n#1,2")).toHaveLength(1);
  });

  test("without cards keeps a model as a label", () => {
    expect(nodes("id,model\na,R740")).toEqual([{ id: "a", labels: { model: "R740" } }]);
  });

  test("reads GB as powers of 1000, and says so once", () => {
    const { result, warnings } = withWarnings((onWarning) => readFleet("id,memory\na,1 GB\nb,2 GB", { onWarning }));
    expect([result.nodes[0].resources.memory, warnings]).toEqual([1e9, [expect.stringContaining("powers of 1000")]]);
  });

  test.each([
    ["memroy", 'did you mean "memory"'],
    ["Total RAM", "if it is an amount"],
  ])("warns that %s is only a label", (title, hint) => {
    const { warnings } = withWarnings((onWarning) => readFleet(`id,cpu,${title}\na,1,8Gi`, { onWarning }));
    expect(warnings).toEqual([expect.stringContaining(hint)]);
  });

  test.each([
    ["id,memory\na,64", 'f, line 2: memory: "64" has no unit'],
    ["id,memory\na,65843212", "has no unit"],
    ['id,cpu\n"two\nlines",1\nb,-4', 'line 4: cpu: "-4" is negative'],
    ["id,cpu\na,many", '"many" is not a quantity'],
    ['id,cpu\na,"1,500"', "can be read in two ways; write 1500 or 1.5000"],
    ["id,cpu\na,2,5", `"5" stands beyond the header's last column`],
    ['id,cpu\na,1\n"b,2\nc,3', "line 3: a quote is not closed"],
    ["id,cpu\na,1\na,2", 'line 3: id: duplicate id "a"'],
    ["id,cpu\n,1", "the row has no id"],
    ["cpu,memory\n1,1Gi", 'add one titled "id"'],
    ["id,cpu,cores\na,1,2", 'duplicate column: "cpu" and "cores"'],
    ["id,count\na,1e12", "more than the limit"],
    ["id,gpus\na,1.5", "is not a whole number"],
    ["id,gpus,model\na,,T4", "but not how many"],
    ["id,state\na,redy", 'did you mean "ready"'],
    ["name,cpu_milli,gpu_milli\np,1,1", "belongs to a job list"],
  ])("%j is refused", (text, message) => {
    expect(refusal(() => readFleet(text, { name: "f" })).message).toContain(message);
  });
});

describe("a job list", () => {
  test("of the openb trace gives shares, models and times", () => {
    const text = `name,cpu_milli,memory_mib,num_gpu,gpu_milli,gpu_spec,qos,pod_phase,creation_time,deletion_time,scheduled_time
p,2007,1024,1,460,P100|T4|T4,LS,Running,10,25,10
q,500,0,0,0,,BE,Pending,0,,`;
    expect(readWorkloads(text)).toStrictEqual([
      {
        id: "p",
        resources: { cpu: 2.007, memory: "1Gi" },
        gpu: { count: 1, share: 0.46, models: ["P100", "T4"] },
        start: 10_000,
        duration: 15_000,
      },
      { id: "q", resources: { cpu: 0.5, memory: 0 }, start: 0 },
    ]);
  });

  test("gives every field", () => {
    const text = `job,replicas,gpus,share,priority,require.zone,team,start,Duration (min)
a,all,0.25,,-1,a|b,ml,2030-01-31 18:00:00Z,1.5
b,3,2,50%,,,,01:30:00,2 h`;
    expect(readWorkloads(text)).toEqual([
      {
        id: "a",
        replicas: "all",
        gpu: { count: 1, share: 0.25 },
        priority: -1,
        require: { zone: ["a", "b"] },
        labels: { team: "ml" },
        start: "2030-01-31T18:00:00Z",
        duration: 90_000,
      },
      { id: "b", replicas: 3, gpu: { count: 2, share: 0.5 }, start: 5_400_000, duration: 7_200_000 },
    ]);
  });

  test.each([
    ["id,duration\na,3600", "has no unit"],
    ["id,share\na,2", "not a share of one card"],
    ["id,creation_time,deletion_time\na,5,4", "no less than creation_time"],
    ["sn,cpu_milli\na,1", "belongs to an inventory"],
  ])("%j is refused", (text, message) => {
    expect(refusal(() => readWorkloads(text)).message).toContain(message);
  });
});

test("inspect tells the kind of a table, and finds every bad cell", () => {
  const { errors, workloads } = inspect("id,replicas,cpu\na,x,y\nb,1,1\nc,-1,1");
  expect(errors.map(({ line, path }) => `${line} ${path}`)).toEqual(["2 replicas", "2 cpu", "4 replicas"]);
  expect(workloads.map(({ id }) => id)).toEqual(["b"]);
  expect(inspect("id,cpu\na,1").fleet.nodes).toHaveLength(1);
  expect(inspect("id,cpu\na,1", { name: "jobs.csv" }).workloads).toHaveLength(1);
});

test("YAML that mentions column names is no table", () => {
  expect(nodes("# id, cpu, memory\nnodes:\n  - id: a")).toEqual([{ id: "a" }]);
});

test("a table of endless lines is refused before it is parsed", () => {
  expect(refusal(() => readFleet(`id,cpu${"\n".repeat(6e6)}`)).code).toBe("limit-exceeded");
});

describe("tables as people lay them out", () => {
  test.each(["| id | cpu |\n|:--|--:|\n| a | 8 |\n", "id,CPU(s)\na,8\n", "id,cpu\na,8\nTotal (1 node),8\n"])(
    "%j has one node",
    (text) => {
      expect(readFleet(text).nodes).toEqual([{ id: "a", resources: { cpu: 8 } }]);
    },
  );

  test("a second table with more columns does not hide the first", () => {
    expect(refusal(() => readFleet("id,cpu\na,8\n\nid,cpu,gpus\nb,8,2\n")).line).toBe(5);
  });

  test("a share of no cards is not dropped", () => {
    expect(refusal(() => readWorkloads("id,gpus,share\na,0,0.5\n")).message).toContain(
      "0.5 of a card, but for 0 cards",
    );
  });

  test.each(["tolerations", "ephemeral-storage", "capacity", "instances", "replica_count"])(
    "%s does not become a label unremarked",
    (title) => {
      const { warnings } = withWarnings((onWarning) => readWorkloads(`id,cpu,${title}\na,1,2\n`, { onWarning }));
      expect(warnings).toEqual([expect.stringContaining(`"${title}" is read as a label`)]);
    },
  );
});

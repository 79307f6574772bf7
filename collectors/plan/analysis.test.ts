import { expect, test } from "vitest";
import { analysisIdsOf } from "./analysis";

const idsOf = (line: string) => analysisIdsOf({ command: line.split(" ") }, "/job");

test.for([
  ["python3 a.py", "python3 ./a.py"],
  ["python3 a.py", "python3 /job/a.py"],
  ["python3 -u src/a.py --in ./data", "python3 -u ./src/../src/a.py --in /job/data"],
  ["./run.sh", "/job/run.sh"],
  ["env true", "/usr/bin/env true"],
])("%s and %s are one analysis", ([one, other]) => expect(idsOf(other).id).toBe(idsOf(one).id));

test.for([
  ["python3 a.py", "python3 b.py"],
  ["python3 a.py", "python3 a.py --fast"],
  ["python3 a.py", "python3 ../a.py"],
])("%s and %s are two", ([one, other]) => expect(idsOf(other).id).not.toBe(idsOf(one).id));

test("the ids that 0.1 gave to each spelling are looked up too", () => {
  const { id, released } = idsOf("python3 a.py");
  expect([id, ...released]).toEqual(["job-1546886764", "job-937c0470c9", "job-72511be63e"]);
});

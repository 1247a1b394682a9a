import assert from "node:assert/strict";
import { test } from "node:test";
import { Job } from "../src/host/job";

const shell = (script: string) => ({ sessionId: "", command: "sh", args: ["-c", script] });

test("a job has closed input, and its two streams stay in order", async () => {
  const job = new Job(shell("cat; echo one; echo two >&2; echo three; exit 3"), () => {});
  assert.equal((await job.exited).exitCode, 3);
  assert.equal(job.report().output, "one\ntwo\nthree\n");
});

test("long output loses its start", async () => {
  const job = new Job({ ...shell("seq 100000"), outputByteLimit: 100_000 }, () => {});
  await job.exited;
  const { output, truncated } = job.report();
  assert.ok(truncated && output.length <= 100_000 && output.endsWith("\n100000\n"));
});

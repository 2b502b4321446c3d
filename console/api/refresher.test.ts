import { QueryClient, QueryObserver } from "@tanstack/react-query";
import { expect, onTestFinished, test, vi } from "vitest";
import { Refresher, takeChanges } from "./refresher.ts";

/** A query whose answer takes 100 ms and tells how many changes there had been when it was asked. */
function watch(keys?: string[]) {
  vi.useFakeTimers();
  const client = new QueryClient();
  const refresher = new Refresher(client);
  const counts = { changes: 0, requests: 0 };
  const told: (string[] | undefined)[] = [];
  const observer = new QueryObserver(client, {
    queryKey: ["runs"],
    meta: { follows: { run: keys ?? "all" } },
    queryFn(context) {
      told.push(takeChanges(context)?.map(({ key }) => key));
      counts.requests += 1;
      return new Promise((resolve) => setTimeout(resolve, 100, counts.changes));
    },
  });
  onTestFinished(observer.subscribe(() => {}));
  onTestFinished(() => void vi.useRealTimers());
  function change(key: string) {
    counts.changes += 1;
    refresher.note({ topic: "run", key });
  }
  return { counts, told, refresher, change, shown: () => observer.getCurrentResult().data };
}

test("under a flood the page stays under half a second behind, with few requests, and ends up current", async () => {
  const { counts, change, shown } = watch();
  for (let ms = 0; ms < 3000; ms++) {
    change(String(ms));
    await vi.advanceTimersByTimeAsync(1);
    expect(counts.changes - (shown() ?? 0)).toBeLessThan(500);
  }
  await vi.advanceTimersByTimeAsync(500);
  expect(shown()).toBe(3000);
  expect(counts.requests).toBeLessThan(25);
});

test("a change during the first request is not lost, and changes to other runs cost nothing", async () => {
  const { counts, change, shown } = watch(["7"]);
  change("7");
  await vi.advanceTimersByTimeAsync(500);
  expect(shown()).toBe(1);
  change("8");
  await vi.advanceTimersByTimeAsync(500);
  expect(counts.requests).toBe(2);
});

test("a query is told each change since its last request, unless some may have been missed", async () => {
  const { told, refresher, change } = watch();
  for (const key of ["7", "8"]) change(key);
  await vi.advanceTimersByTimeAsync(500);
  change("9");
  change("10");
  refresher.refreshAll();
  await vi.advanceTimersByTimeAsync(500);
  expect(told).toEqual([undefined, ["7", "8"], ["9"], undefined]);
});

import { commitsIn, withServer, withWorkspace } from "../support.mjs";
import { dbos, withDbos } from "./dbos.mjs";
import { median, timeMs } from "./timing.mjs";

/**
 * Times `runs` runs of `steps` steps that are submitted at once, here and in DBOS: the median of `rounds`, after one
 * that only warms up. With `laterRounds`, also that of the last half of those.
 */
export async function besideDbos({ runs, steps, rounds, laterRounds = 0 }) {
  async function measure(run) {
    const times = [];
    while (times.length <= rounds + laterRounds)
      times.push(await timeMs(() => Promise.all(Array.from({ length: runs }, run))));
    return times;
  }

  const lines = Array.from(
    { length: steps },
    (_, n) => `  - { id: s${n}, type: set, variables: { n: ${n} } }`,
  );
  const files = { "steps.yaml": ["pipeline: steps", "steps:", ...lines].join("\n") };
  const [ours, commits] = await withWorkspace(files, (folder) =>
    withServer(folder, async ({ api }) => {
      const before = await commitsIn(folder);
      const times = await measure(async () => {
        const run = await api("POST /runs", { pipeline: "steps", wait: "1m" });
        if (run.status !== "succeeded") throw new Error(`${run.name} is ${run.status}.`);
      });
      return [times, (await commitsIn(folder)) - before];
    }),
  );
  const theirs = await withDbos((run) => measure(() => run(steps)));

  const warm = (times) => median(times.slice(1, rounds + 1));
  const late = (times) => median(times.slice(-laterRounds / 2));
  const shown = (times) => `median ${warm(times).toFixed(0)} ms (first round ${times[0].toFixed(0)} ms)`;
  return {
    Millrace: shown(ours),
    "syncs of the store per run": (commits / runs / ours.length).toFixed(2),
    [dbos]: shown(theirs),
    "times as fast": (warm(theirs) / warm(ours)).toFixed(2),
    ...(laterRounds > 0 && {
      "once both are warm": `${late(ours).toFixed(0)} and ${late(theirs).toFixed(0)} ms, ${(late(theirs) / late(ours)).toFixed(2)} times as fast`,
    }),
  };
}

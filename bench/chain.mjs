// One run of 100 `set` steps, each committed before the next starts.
import { besideDbos } from "./parts/beside-dbos.mjs";

// Both get much quicker over some thousand steps, as V8 compiles them, so that is shown too.
export default () => besideDbos({ runs: 1, steps: 100, rounds: 5, laterRounds: 55 });

// One run of 100 `set` steps, each committed before the next starts.
import { besideDbos } from "./parts/beside-dbos.mjs";

export default () => besideDbos({ runs: 1, steps: 100, rounds: 5 });

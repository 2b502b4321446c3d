import { exitCodes } from "./failure.ts";

export interface StopRequests {
  /** Asks for an orderly end. */
  first: Promise<void>;
  /** Asks not to wait for it. */
  second: Promise<void>;
}

/** A terminal sends Ctrl-C to npm as well, which passes it on: one press arrives twice. */
const echoMs = 200;

/** From now on Ctrl-C, SIGTERM and a closed terminal do not end the process; the caller does. */
export function catchStopRequests(): StopRequests {
  const waiting: (() => void)[] = [];
  const next = (): Promise<void> => new Promise((resolve) => waiting.push(resolve));
  let lastAt = -Infinity;
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) {
    process.on(signal, () => {
      if (performance.now() - lastAt < echoMs) return;
      lastAt = performance.now();
      (waiting.shift() ?? (() => process.exit(exitCodes.interrupted)))();
    });
  }
  return { first: next(), second: next() };
}

import { useMemo, useState } from "react";
import type { Channel } from "../../src/channels/views.ts";
import { keyOf } from "../channels/queries.ts";

interface SteadyChannels {
  channels: Channel[];
  /** How many that belong in the list are kept back. */
  arrived: number;
  catchUp(): void;
}

/**
 * While `held`, the channels of one `view` keep their places and only their figures change. One that has left
 * the tab stays too, so that a second click on its switch cannot land on its neighbour's.
 */
export function useSteadyChannels(
  found: Channel[],
  wanted: Channel[],
  view: string,
  held: boolean,
): SteadyChannels {
  const [kept, setKept] = useState<{ view: string; keys: string[] } | null>(null);
  if (held ? kept?.view !== view : kept !== null) setKept(held ? { view, keys: wanted.map(keyOf) } : null);

  return useMemo(() => {
    const byKey = new Map(found.map((channel) => [keyOf(channel), channel]));
    const keys = new Set(kept?.keys ?? wanted.map(keyOf));
    return {
      channels: [...keys].flatMap((key) => byKey.get(key) ?? []),
      arrived: wanted.filter((channel) => !keys.has(keyOf(channel))).length,
      catchUp: () => setKept(null),
    };
  }, [found, wanted, kept]);
}

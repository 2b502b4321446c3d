import { createContext, type ReactNode, use, useEffect, useRef, useState } from "react";
import { CatchUp } from "./catch-up.tsx";
import { counted } from "./format.ts";
import classes from "./page.module.css";

interface Holding {
  isHeld: boolean;
  /** What the lists keep back, in words. */
  setNews(change: (news: string[]) => string[]): void;
}

const HoldingContext = createContext<Holding>({ isHeld: false, setNews: () => {} });

/** While the pointer is on a list inside it, all of them hold still: one that grew would move those below. */
export function Steady({ children }: { children: ReactNode }): ReactNode {
  const [isHeld, setHeld] = useState(false);
  const [news, setNews] = useState<string[]>([]);
  return (
    <div
      onPointerOver={({ target }) =>
        setHeld(target instanceof Element && target.closest("ul, [data-news]") !== null)
      }
      onPointerLeave={() => setHeld(false)}
    >
      <div className={classes.news} data-news>
        {news.length > 0 && <CatchUp onClick={() => setHeld(false)}>{news.join(", ")}</CatchUp>}
      </div>
      <HoldingContext value={{ isHeld, setNews }}>{children}</HoldingContext>
    </div>
  );
}

/**
 * The rows of a list inside `Steady`. While it is held new ones wait, and one that has left keeps its place, so
 * that a second click on its button cannot land on its neighbour's.
 */
export function useSteadyRows<Row>(
  latest: Row[] | undefined,
  keyOf: (row: Row) => string | number,
  noun: string,
): { key: string | number; row: Row; hasLeft: boolean }[] {
  const { isHeld, setNews } = use(HoldingContext);
  const byKey = new Map(latest?.map((row) => [keyOf(row), row]));
  const shown = useRef(latest);
  shown.current = isHeld && shown.current ? shown.current.map((row) => byKey.get(keyOf(row)) ?? row) : latest;
  const rows = shown.current?.map((row) => ({ key: keyOf(row), row, hasLeft: !byKey.has(keyOf(row)) })) ?? [];

  const waiting = byKey.size - rows.filter(({ hasLeft }) => !hasLeft).length;
  useEffect(() => {
    if (waiting <= 0) return;
    const words = counted(waiting, `new ${noun}`);
    setNews((news) => [...news, words]);
    return () => setNews((news) => news.filter((other) => other !== words));
  }, [waiting, noun, setNews]);
  return rows;
}

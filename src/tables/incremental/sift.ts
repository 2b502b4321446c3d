import { rename } from "node:fs/promises";
import { dirname } from "node:path";
import { sync } from "../../files/sync.ts";
import { findNamed, namesOf } from "../column-names.ts";
import type { Column, Session } from "../session.ts";
import { openTable, saveTable, type Table } from "../table-file.ts";
import { mostMarginRows, rowHash, saveMargin } from "./margin.ts";
import { type Place, placeSql, type Scale, scales } from "./place.ts";
import { type Ruler, rulerOf } from "./ruler.ts";

/** How far loads have come. */
export interface Reach {
  scale: Scale;
  /** Whether the source keeps the column as text. */
  isText: boolean;
  /** The highest place loaded. Null while no row has had one. */
  value: string | null;
  /** Where the margin, and so the next load, begins. */
  floor: string | null;
  /** The columns that the margin's hashes are made of. */
  hashed: string[];
  /** An operator set it, so the rows from `floor` on count as new. */
  isSet?: true;
}

export interface Sifting {
  /** The rows that were read. Left holding only the new ones. */
  file: string;
  column: string;
  initial?: Place;
  lookback?: { scale: Scale; amount: number };
  last?: { reach: Reach; margin: string };
  /** Where to save the next margin. */
  margin: string;
  mostMarginRows?: number;
}

export interface Sifted {
  rows: number;
  /** Null when no row is new. */
  reach: Reach | null;
  /** The margin had too many rows, and is narrower than `lookback`. */
  isNarrowed: boolean;
  /** Columns that are gone, so that the rows of the margin could not be recognised. */
  lost: string[];
}

/** Takes the rows that earlier loads had out of a table, and says how far this load comes. */
export async function sift(session: Session, sifting: Sifting): Promise<Sifted> {
  const { file, column, initial, lookback, last } = sifting;
  const table = await openTable(session, file);
  const ruler = await rulerOf(session, table, column, {
    "its mark": last?.reach.value ? last.reach.scale : undefined,
    "`initial`": initial?.scale,
    "`lookback`": lookback?.scale,
  });
  const { scale, isText, place } = ruler;
  const floor = placeSql(scale, last ? last.reach.floor : (initial?.text ?? null));
  const read = `(from (select *, ${place} as millrace_place, row_number() over () as millrace_row from ${table.relation})
    where coalesce(millrace_place >= ${floor}, true))`;
  const { earlier, lost } = await findRepeats(session, table, read, ruler, sifting);
  const fresh = `(from ${read} where millrace_row not in (from repeats))`;

  const { text, span } = scales[scale];
  const value = `greatest(max(millrace_place), ${placeSql(scale, last?.reach.value ?? null)})`;
  const [found] = await session.all<{ rows: string; value: string | null; floor: string | null }>(
    `select count(*) as rows, ${text(value)} as value,
       ${text(`greatest(${value} - ${span(lookback?.amount ?? 0)}, ${floor})`)} as floor from ${fresh}`,
  );
  const rows = Number(found?.rows);

  let reach: Reach | null = null;
  if (found && rows > 0) {
    const hashed = namesOf(table.columns);
    const isAlike = hashed.length === last?.reach.hashed.length && lost.length === 0;
    const columns = isAlike ? columnsNamed(table, last.reach.hashed) : table.columns;
    const margin = {
      read: `(select millrace_place as place, ${rowHash(columns, column, "millrace_place")} as hash from ${read})`,
      earlier: isAlike ? earlier : null,
      mostRows: sifting.mostMarginRows ?? mostMarginRows,
    };
    const floor = await saveMargin(session, { ...margin, scale, floor: found.floor }, sifting.margin);
    reach = { scale, isText, value: found.value, floor, hashed: namesOf(columns) };
  }
  if (rows < (await session.count(table.relation))) {
    await saveTable(
      session,
      `(select * exclude (millrace_place, millrace_row) from ${fresh})`,
      `${file}.new`,
    );
    await rename(`${file}.new`, file);
    await sync(dirname(file));
  }
  return { rows, reach, isNarrowed: reach !== null && reach.floor !== found?.floor, lost };
}

/** Makes the table `repeats`. Rows can be alike in every column, so each in the margin stands for just one. */
async function findRepeats(
  session: Session,
  table: Table,
  read: string,
  { scale }: Ruler,
  { last, column }: Sifting,
): Promise<{ earlier: string | null; lost: string[] }> {
  await session.run("create table repeats (millrace_row bigint)");
  if (!last) return { earlier: null, lost: [] };
  const { value, hashed, isSet } = last.reach;
  const reached = isSet || value === null ? "false" : `millrace_place <= ${placeSql(scale, value)}`;
  const inMargin = `${read} where millrace_place is null or ${reached}`;

  const lost = hashed.filter((name) => !findNamed(table.columns, name));
  if (lost.length > 0) {
    await session.run(`insert into repeats select millrace_row from ${inMargin}`);
    return { earlier: null, lost };
  }
  const { relation } = await openTable(session, last.margin);
  await session.run(`insert into repeats select millrace_row
    from (select millrace_row, ${rowHash(columnsNamed(table, hashed), column, "millrace_place")} as hash from ${inMargin})
    join (select hash, count(*) as times from ${relation} group by hash) using (hash)
    qualify row_number() over (partition by hash order by millrace_row) <= times`);
  return { earlier: isSet || value === null ? null : relation, lost };
}

function columnsNamed({ columns }: Table, wanted: string[]): Column[] {
  return wanted.flatMap((name) => findNamed(columns, name) ?? []);
}

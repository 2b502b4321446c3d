import type { Command } from "commander";
import type { Ignored } from "../search/parse.ts";
import { wholeNumber } from "./arguments.ts";
import type { Settings } from "./settings.ts";
import { answer, dim, type Line, stderr, warn } from "./terminal/printer.ts";

export interface Paging {
  limit: number;
  cursor?: string;
}

export const cursorOption = ["--cursor <next>", "Go on from an earlier list's next"] as const;

/** Gives a command that lists something the options of `Paging`. */
export function paged(command: Command, limit = 50): Command {
  return command
    .option("--limit <number>", "The most to list", wholeNumber(1, 100_000), limit)
    .option(...cursorOption);
}

interface Page {
  items: unknown[];
  next: string | null;
  ignored?: Ignored[];
}

export const everything: Paging = { limit: Infinity };

const pageSize = 100;

/** Joins pages until there are `limit` items. The rest of the answer is the last page's. */
export async function readPages<P extends Page>(
  { limit, cursor }: Paging,
  read: (page: Paging) => Promise<P>,
): Promise<P> {
  let page = await read({ limit: Math.min(limit, pageSize), cursor });
  const items = [...page.items];
  while (page.next !== null && items.length < limit) {
    page = await read({ limit: Math.min(limit - items.length, pageSize), cursor: page.next });
    items.push(...page.items);
  }
  return { ...page, items };
}

/** Prints a list, or `none` for an empty one, and says what it leaves out. */
export function answerList(settings: Settings, list: Page, none: string, lines: () => Line[]): void {
  for (const { message } of list.ignored ?? []) warn(`${message} It was left out of the search.`);
  answer(settings, list, () => (list.items.length > 0 ? lines() : [[none]]));
  if (list.next !== null && !settings.json) stderr.line(dim("There are more. Raise --limit to see them."));
}

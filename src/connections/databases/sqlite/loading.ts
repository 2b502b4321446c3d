import { type Loading, lineColumn, type NewColumn } from "../loading/target.ts";
import { quoteColumns, quoteTable } from "../names.ts";
import { bound, compose } from "../statement.ts";
import type { DatabaseColumn } from "../value-type.ts";
import type { SqliteSession } from "./session.ts";
import { targetType } from "./types.ts";

export function sqliteLoading(session: SqliteSession): Loading {
  return {
    // The session holds the whole database.
    lock: async () => {},
    async columns(table): Promise<DatabaseColumn[]> {
      const rows = await session.ask(
        compose("select name, type from pragma_table_info(", bound(table.name), ")"),
      );
      return rows.map(([name, type]) => ({ name: String(name), type: targetType(String(type)) }));
    },
    copyIn(table, fields, lines): Promise<void> {
      const insert = `insert into ${quoteTable("sqlite", table)} (${quoteColumns("sqlite", fields)}) values (${fields.map(() => "?")})`;
      return session.copyIn(insert, fields, lines);
    },
    async dependants({ name }, orItself): Promise<string[]> {
      const rows = await session.ask(
        compose(
          `select distinct name from sqlite_schema, pragma_foreign_key_list(name) as key
           where type = 'table' and on_delete not in ('RESTRICT', 'NO ACTION')
           and (${orItself} or name <> key."table" collate nocase) and key."table" collate nocase = `,
          bound(name),
        ),
      );
      return rows.map(String);
    },
    declare,
    tableOptions: "",
    async createStage(stage, table, fields): Promise<void> {
      await session.run(`create temporary table ${stage} as
        select 0 as ${lineColumn}, ${quoteColumns("sqlite", fields)} from ${quoteTable("sqlite", table)} limit 0`);
      await session.run(`create index ${stage}_lines on ${stage} (${lineColumn})`);
    },
  };
}

/** The word TEXT in a type keeps SQLite from making numbers of what looks like them. */
function declare({ type, hasLongNumbers }: NewColumn): string {
  switch (type.kind) {
    case "integer":
      return type.unsigned && hasLongNumbers ? "DECIMAL TEXT(20,0)" : "INTEGER";
    case "decimal": {
      const digits = type.digits ? `(${type.digits.precision},${type.digits.scale})` : "";
      return `DECIMAL${hasLongNumbers ? " TEXT" : ""}${digits}`;
    }
    case "float":
      return "REAL";
    case "bytes":
      return "BLOB";
    case "json":
    case "list":
      return "JSON TEXT";
    case "text":
    case "interval":
    case "timetz":
      return "TEXT";
    default:
      return type.kind.toUpperCase();
  }
}

import { FaultError } from "../../../fault.ts";
import { type Loading, lineColumn } from "../loading/target.ts";
import { quoteColumns, quoteTable, type TableName } from "../names.ts";
import { bound, compose } from "../statement.ts";
import type { ValueType } from "../value-type.ts";
import type { PostgresSession } from "./session.ts";

/** The server cuts a longer name short. */
const longestNameBytes = 63;

export function postgresLoading(session: PostgresSession): Loading {
  const quoted = (table: TableName): string => quoteTable("postgres", table);
  return {
    async lock({ name }): Promise<void> {
      refuseLongName(name);
      await session.ask(
        compose("select pg_advisory_xact_lock(hashtext('millrace'), hashtext(", bound(name), "))"),
      );
    },
    columns: (table) => session.columnsOf(compose(`select * from ${quoted(table)}`)),
    copyIn: (table, fields, lines) =>
      session.copyIn(`copy ${quoted(table)} (${quoteColumns("postgres", fields)}) from stdin`, lines),
    async dependants(table, orItself): Promise<string[]> {
      const rows = await session.ask(
        compose(
          "select distinct conrelid::regclass::text from pg_constraint where confrelid = to_regclass(",
          bound(quoted(table)),
          `) and (${orItself} or conrelid <> confrelid) and confdeltype in ('c', 'n', 'd')`,
        ),
      );
      return rows.map(String);
    },
    declare({ name, type }): string {
      refuseLongName(name);
      return declaration(type);
    },
    tableOptions: "",
    async createStage(stage, table, fields): Promise<void> {
      await session.run(`create temporary table ${stage} on commit drop as
        select 0::bigint as ${lineColumn}, ${quoteColumns("postgres", fields)} from ${quoted(table)} with no data`);
      await session.run(`create index on ${stage} (${lineColumn})`);
    },
  };
}

function declaration(type: ValueType): string {
  switch (type.kind) {
    case "integer":
      return type.unsigned ? "numeric(20,0)" : `int${type.bits / 8}`;
    case "decimal":
      return type.digits ? `numeric(${type.digits.precision},${type.digits.scale})` : "numeric";
    case "float":
      return `float${type.bits / 8}`;
    case "bytes":
      return "bytea";
    case "list":
      return `${declaration(type.item)}[]`;
    default:
      return type.kind;
  }
}

function refuseLongName(name: string): void {
  if (Buffer.byteLength(name) <= longestNameBytes) return;
  throw new FaultError(
    "invalid-value",
    `The name "${name}" is longer than PostgreSQL's ${longestNameBytes} bytes. Shorten it.`,
  );
}

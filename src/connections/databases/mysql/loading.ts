import { createHash } from "node:crypto";
import mysql from "mysql2";
import { FaultError } from "../../../fault.ts";
import { causes, DatabaseFailure } from "../failure.ts";
import { type Field, foundColumn, type Loading, lineColumn, type NewColumn } from "../loading/target.ts";
import { quote, quoteColumns, quoteTable, type TableName } from "../names.ts";
import { bytesOf, rowsOf } from "../spool.ts";
import { bound, compose, type Statement } from "../statement.ts";
import type { Parameter } from "./driver.ts";
import type { MysqlSession } from "./session.ts";

const lockPatienceSeconds = 365 * 86_400;
/** A statement takes at most 65,535 values, and by default packets of 4 MB on the oldest servers. */
const batchValues = 4000;
const batchCharacters = 1 << 19;
const indexedCharacters = 100;
/** What even a strict server only warns of as it changes a value. */
const changeWarnings = ["1264", "1265", "1292", "1366", "1406"];

export function mysqlLoading(session: MysqlSession): Loading {
  const quoted = (table: TableName): string => quoteTable("mysql", table);
  const is = (columns: [string, string], { schema = "", name }: TableName): Statement =>
    compose(`${columns[0]} = `, bound(schema), ` and ${columns[1]} = `, bound(name));

  async function insert(table: TableName, fields: Field[], values: Parameter[]): Promise<void> {
    const rows = Array(values.length / fields.length).fill(`(${fields.map(() => "?")})`);
    const warnings = await session.insert(
      `insert into ${quoted(table)} (${quoteColumns("mysql", fields)}) values ${rows}`,
      values,
    );
    const change = warnings.find(([, code]) => changeWarnings.includes(String(code)));
    if (change) throw new DatabaseFailure(...causes.misfit, String(change[2]));
  }

  return {
    async lock({ schema = null, name }): Promise<void> {
      const id = compose(
        "sha2(concat_ws('.', coalesce(",
        bound(schema),
        ", database()), ",
        bound(name),
        "), 224)",
      );
      const [[taken] = []] = await session.ask(
        compose("select get_lock(concat('millrace', ", id, `), ${lockPatienceSeconds})`),
      );
      if (taken !== "1") throw new DatabaseFailure(...causes.conflict);
    },
    columns: (table) => session.columnsOf(`select * from ${quoted(table)} limit 0`),
    async copyIn(table, fields, lines): Promise<void> {
      let values: Parameter[] = [];
      let characters = 0;
      for await (const rows of rowsOf(lines)) {
        for (const row of rows) {
          for (const [index, text] of row.entries()) {
            values.push(text === null ? null : parameterOf(text, fields[index]));
            characters += text?.length ?? 0;
          }
          if (values.length < batchValues && characters < batchCharacters) continue;
          await insert(table, fields, values);
          [values, characters] = [[], 0];
        }
      }
      if (values.length > 0) await insert(table, fields, values);
    },
    async dependants(table, orItself): Promise<string[]> {
      const rows = await session.ask(
        compose(
          `select distinct table_name from information_schema.referential_constraints
           where delete_rule not in ('RESTRICT', 'NO ACTION')
           and (${orItself} or table_name <> referenced_table_name or constraint_schema <> unique_constraint_schema) and `,
          is(["unique_constraint_schema", "referenced_table_name"], table),
        ),
      );
      return rows.map(String);
    },
    declare,
    tableOptions: "engine = InnoDB default charset = utf8mb4",
    async createStage(stage, table, fields, key): Promise<void> {
      // Without an index on either side, MySQL joins each row with every other.
      const indexed = key.map(({ name, type }) => {
        const prefix = "length" in type && type.length ? `(${Math.min(type.length, indexedCharacters)})` : "";
        return quote("mysql", name) + prefix;
      });
      await session.run(`create temporary table ${stage}
        (${lineColumn} bigint primary key, ${foundColumn} boolean default false, index (${indexed}))
        engine = InnoDB select 0 as ${lineColumn}, ${quoteColumns("mysql", fields)} from ${quoted(table)} limit 0`);
    },
    draftOf: ({ schema, name }) => ({
      schema,
      name: `millrace_new_${createHash("sha256").update(name).digest("hex").slice(0, 16)}`,
    }),
    async requireTransactions(table): Promise<void> {
      const [engine] = await session.ask(
        compose(
          "select engine from information_schema.tables join information_schema.engines using (engine) where transactions = 'NO' and ",
          is(["table_schema", "table_name"], table),
        ),
      );
      if (!engine) return;
      throw new FaultError(
        "no-transactions",
        `${table.name} uses the engine ${engine}, which cannot undo a load that fails. Convert it: alter table ${quoted(table)} engine = InnoDB.`,
      );
    },
  };
}

function parameterOf(text: string, field: Field | undefined): Parameter {
  if (field?.type.kind === "bytes") return bytesOf(text);
  if (field?.type.kind !== "bits") return text;
  // Text would be taken for the bits of its characters.
  if (/^\d+$/.test(text) && BigInt(text) < 2n ** 64n) return mysql.TypedParameter.BIGINT.unsigned(text);
  throw new DatabaseFailure(
    ...causes.misfit,
    `The column ${field.name} takes whole numbers from 0, not "${text}"`,
  );
}

function declare({ type, isKey }: NewColumn): string {
  switch (type.kind) {
    case "integer":
      return { 16: "smallint", 32: "int", 64: "bigint" }[type.bits] + (type.unsigned ? " unsigned" : "");
    case "decimal":
      return type.digits ? `decimal(${type.digits.precision},${type.digits.scale})` : "longtext";
    case "float":
      return type.bits === 32 ? "float" : "double";
    case "boolean":
    case "date":
      return type.kind;
    case "time":
      return "time(6)";
    // TIMESTAMP ends in 2038.
    case "timestamp":
    case "timestamptz":
      return "datetime(6)";
    case "uuid":
      return "char(36)";
    case "json":
    case "list":
      return "json";
    case "bytes":
      return isKey ? "varbinary(255)" : "longblob";
    default:
      return isKey ? "varchar(255) collate utf8mb4_bin" : "longtext";
  }
}

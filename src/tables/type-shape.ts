import type { DuckDBType } from "@duckdb/node-api";
import { z } from "zod";
import type { Column } from "./session.ts";

export type TypeShape =
  | { kind: "list"; item: DuckDBType }
  | { kind: "map"; key: DuckDBType; value: DuckDBType }
  | { kind: "struct"; fields: Column[] }
  | { kind: "integer" | "decimal" | "float" | "timestamp" | "text" | "json" | "other" };

/** Sorts DuckDB's many types by how their values are written down. */
export function shapeOf(type: DuckDBType): TypeShape {
  if (type.alias === "JSON") return { kind: "json" };
  if ("keyType" in type) return { kind: "map", key: type.keyType, value: type.valueType };
  if ("valueType" in type) return { kind: "list", item: type.valueType };
  if ("entryTypes" in type) {
    const names = "entryNames" in type ? type.entryNames : [];
    return { kind: "struct", fields: type.entryTypes.map((type, i) => ({ name: names[i] ?? "", type })) };
  }
  const name = String(type);
  if (/^U?(TINYINT|SMALLINT|INTEGER|BIGINT|HUGEINT)$/.test(name)) return { kind: "integer" };
  if (name.startsWith("DECIMAL")) return { kind: "decimal" };
  if (name === "DOUBLE" || name === "FLOAT") return { kind: "float" };
  if (name.startsWith("TIMESTAMP")) return { kind: "timestamp" };
  return { kind: name === "VARCHAR" ? "text" : "other" };
}

/** SQL for a time in a type that DuckDB's functions take. Most refuse nanoseconds with a zone, which pandas writes. */
export function computable(value: string, type: DuckDBType): string {
  return String(type) === "TIMESTAMPTZ_NS" ? `${value}::timestamp_ns` : value;
}

/** A type as users see it: in the words of a read step's `columns` where there is one, else in DuckDB's. */
export function typeName(type: DuckDBType): string {
  const { kind } = shapeOf(type);
  if (kind === "text" || kind === "integer" || kind === "json") return kind;
  return String(type).toLowerCase().replace(" with time zone", "tz");
}

export const columnsSchema = z.array(z.object({ name: z.string(), type: z.string() }));
export type ColumnDescriptions = z.output<typeof columnsSchema>;

export function describeColumns(columns: Column[]): ColumnDescriptions {
  return columns.map(({ name, type }) => ({ name, type: typeName(type) }));
}

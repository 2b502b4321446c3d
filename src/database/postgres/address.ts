import { Refusal } from "../../refusal.ts";

/** Throws unless it is the address of a PostgreSQL database. It may hold a password, so it is never quoted. */
export function requireAddress(url: string): void {
  // As pg reads it, an address for a socket may name a user and no host.
  if (/^postgres(ql)?:\/\//.test(url) && URL.canParse(url.replace("@/", "@socket/"))) return;
  throw new Refusal(
    "invalid",
    "invalid-database-url",
    "The database's address must look like postgres://user:password@host:5432/database. In a password, write / as %2F, # as %23 and ? as %3F.",
  );
}

/** Any TLS to the store checks who the server is. Asked in other words, pg does so too, but prints a warning. */
export function withVerifiedTls(url: string): string {
  if (url.includes("uselibpqcompat=true")) return url;
  return url.replace(/([?&]sslmode=)(prefer|require|verify-ca)\b/, "$1verify-full");
}

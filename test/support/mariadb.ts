import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir, userInfo } from "node:os";
import { join } from "node:path";
import mysql from "mysql2/promise";
import { vi } from "vitest";
import { freePort } from "./ports.mjs";

/**
 * Debian's MariaDB on a loopback port, with scratch data. The caller removes it.
 * It has no users, since installing their tables takes longer than most tests.
 */
export async function startMariaDb(options: string[] = []) {
  const folder = await mkdtemp(join(tmpdir(), "millrace-test-"));
  const port = await freePort();
  const server = spawn(
    "/usr/sbin/mariadbd",
    [
      "--no-defaults",
      `--datadir=${folder}`,
      `--socket=${join(folder, "socket")}`,
      `--user=${userInfo().username}`,
      "--bind-address=127.0.0.1",
      `--port=${port}`,
      "--skip-grant-tables",
      "--innodb-log-file-size=8M",
      "--innodb-flush-log-at-trx-commit=2",
      "--debug-no-sync",
      ...options,
    ],
    { stdio: "ignore" },
  );
  const url = `mysql://test@127.0.0.1:${port}`;
  await vi.waitFor(async () => (await mysql.createConnection(url)).end(), { timeout: 60_000 });
  return {
    url,
    async remove() {
      if (server.kill("SIGKILL")) await once(server, "exit");
      await rm(folder, { recursive: true });
    },
  };
}

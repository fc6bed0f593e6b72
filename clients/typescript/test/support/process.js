import { spawn } from "node:child_process";
import { once } from "node:events";

// Ctrl-C does not reach another process group. An exit kills them all.
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => process.exit(1));

/** Starts a program in a process group of its own. `kill` ends all its processes at once, as a crash would. */
export function spawnGroup(program, args, options) {
  const child = spawn(program, args, { ...options, detached: true });
  const exited = once(child, "exit");
  let killed;
  const kill = (signal = "SIGKILL") => (killed ??= process.kill(-child.pid, signal) && exited);
  process.once("exit", () => kill());
  return { child, kill };
}

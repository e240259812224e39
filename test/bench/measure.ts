import { randomBytes } from 'node:crypto';
import { readFileSync, readdirSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { ifReadable } from '../../src/system/files';
import type { EditorWindow } from '../editor/support/window';
import { collectGarbage } from '../support/usage';

export function report(measure: string, figure: string) {
  console.log(`${measure}: ${figure}`);
}

export function median(values: number[]) {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
}

export function spread(values: number[]) {
  const [least, middle, most] = [Math.min(...values), median(values), Math.max(...values)].map(
    Math.round,
  );
  return `median ${middle}, from ${least} to ${most}, n = ${values.length}`;
}

export async function until(condition: () => boolean | Promise<boolean>) {
  const deadline = Date.now() + 120_000;
  while (!(await condition())) {
    if (Date.now() > deadline) throw new Error(`Gave up waiting for ${condition}`);
    await sleep(10);
  }
}

/** The time of each moment at which `text` entered the sidebar. */
export async function recordAppearances({ page }: EditorWindow, text: string) {
  const times: number[] = [];
  const callback = `appeared${randomBytes(4).toString('hex')}`;
  await page.exposeFunction(callback, (at: number) => times.push(at));
  await page.evaluate(`{
    const sidebar = document.querySelector('.part.sidebar');
    let shown = false;
    new MutationObserver(() => {
      const now = sidebar.textContent.includes(${JSON.stringify(text)});
      if (now && !shown) ${callback}(Date.now());
      shown = now;
    }).observe(sidebar, { subtree: true, childList: true, characterData: true });
  }`);
  return times;
}

/** This process's CPU time, with that of the programs it has run. */
export function cpuMs() {
  const fields = readFileSync('/proc/self/stat', 'utf8').split(') ')[1].split(' ');
  return 10 * fields.slice(11, 15).reduce((sum, ticks) => sum + Number(ticks), 0);
}

/** The exact CPU time of each thread of a process, by its id. */
export function threadCpuMs(pid: number) {
  const timeOf = (thread: string) =>
    parseInt(readFileSync(`/proc/${pid}/task/${thread}/schedstat`, 'utf8')) / 1e6;
  return new Map(
    readdirSync(`/proc/${pid}/task`).map((thread) => [Number(thread), timeOf(thread)]),
  );
}

/** The milliseconds of this process's CPU that `act` takes. */
export async function cpuTimeOf(act: () => unknown) {
  const before = process.cpuUsage();
  await act();
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1000;
}

export function inotifyWatches() {
  return readdirSync('/proc/self/fdinfo').flatMap(
    (fd) =>
      ifReadable(() => readFileSync(`/proc/self/fdinfo/${fd}`, 'utf8').match(/^inotify wd:/gm)) ??
      [],
  ).length;
}

export function memoryMegabytes() {
  collectGarbage();
  const { heapUsed, external } = process.memoryUsage();
  return { heap: heapUsed / 2 ** 20, external: external / 2 ** 20 };
}

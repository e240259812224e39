import { setTimeout as sleep } from 'node:timers/promises';
import type { Locator } from 'playwright-core';

/** How long anything on screen may take. Generous, since only a failing test waits it out. */
export const PATIENCE_MS = 45_000;
export const STARTUP_MS = 120_000;

/** For one step of a gesture that is begun again if the step misses. */
export const BRIEFLY = { timeout: 4000 };

/** Text to equal, or a pattern to match. */
export type Match = string | RegExp;

export function matches(text: string, match: Match): boolean {
  return typeof match === 'string' ? text === match : match.test(text);
}

/** Repeats a gesture until it goes through: the workbench redraws and moves focus at will. */
export async function retry<T>(
  what: string,
  attempt: () => Promise<T>,
  patience = PATIENCE_MS,
): Promise<T> {
  const deadline = Date.now() + patience;
  for (;;) {
    try {
      return await attempt();
    } catch (cause) {
      if (Date.now() > deadline) throw new Error(`Could not ${what}: ${cause}`, { cause });
      await sleep(100);
    }
  }
}

/**
 * Finds an element and clicks it in one step. Lists reuse their elements, so by the time the mouse
 * arrived the element could be showing another row.
 */
export function clickAtOnce(target: Locator): Promise<void> {
  return target.dispatchEvent('click', {}, BRIEFLY);
}

/** The first labelled thing that matches; the error lists what there was instead. */
export function labelled<T extends { label: string }>(things: T[], match: Match): T {
  const found = things.find(({ label }) => matches(label, match));
  if (found) return found;
  throw new Error(`${match} is not among ${JSON.stringify(things.map(({ label }) => label))}`);
}

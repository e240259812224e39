/** What is said before and after a leftover tool is ended. */

import type { Fate, ToolEnding } from '../model/outcome';
import { isProven, type LeftoverProcess } from '../model/vocabulary';
import { countOf, formatTime } from './text';

const HOW_IT_ENDS =
  'Each is asked to exit, and killed if it stays. What it was doing may be left half done.';

const FATES: Record<Fate, (processes: string) => string> = {
  survived: (processes) => `Still running after SIGKILL: ${processes}.`,
  forbidden: (processes) => `You are not permitted to end ${processes}.`,
  spared: (processes) => `Left running, as no longer a leftover: ${processes}.`,
  ended: (processes) => `Ended ${processes}.`,
  killed: (processes) => `Killed ${processes}, which did not exit when asked.`,
  gone: (processes) => `Already gone: ${processes}.`,
};

export function endToolQuestion(name: string): string {
  return `End the tool that ${name} left running?`;
}

export function endNewcomersQuestion(count: number): string {
  return `The tool started ${countOf(count, 'more process', 'more processes')} meanwhile. End ${count === 1 ? 'it' : 'them'} too?`;
}

/** The lines of the confirmation. Every process that would be signalled has one. */
export function describeEnding(leftovers: readonly LeftoverProcess[]): string[] {
  const lines = leftovers
    .filter(isProven)
    .map(
      ({ pid, command, startedAt }) => `${pid}: ${command} (since ${formatTime(startedAt ?? NaN)})`,
    );
  const lookAlikes = leftovers.filter((one) => !isProven(one));
  return [...lines, '', HOW_IT_ENDS, ...(lookAlikes.length > 0 ? [leftAlone(lookAlikes)] : [])];
}

/** For when none of `leftovers` can be ended. */
export function nothingToEnd(name: string, leftovers: readonly LeftoverProcess[]): string {
  return leftovers.length > 0 ? leftAlone(leftovers) : `No leftover tool of ${name} was found.`;
}

/** What became of each process, the worst first. */
export function endingReport({ fates, newcomers }: ToolEnding): string {
  const sentences = Object.entries(FATES).flatMap(([fate, sentence]) => {
    const processes = fates.filter((one) => one.fate === fate);
    return processes.length > 0 ? sentence(listed(processes)) : [];
  });
  if (newcomers.length > 0)
    sentences.unshift(`Started meanwhile, and still running: ${listed(newcomers)}.`);
  return sentences.join(' ');
}

export function notRevived(name: string): string {
  return `${name} was not revived, since its tool may still be running.`;
}

export function relativesToolRuns(relative: string): string {
  return `Its message would also revive ${relative}, whose tool may still be running.`;
}

function leftAlone(lookAlikes: readonly LeftoverProcess[]): string {
  return `Left alone, since nothing proves that this agent started it: ${listed(lookAlikes)}.`;
}

function listed(processes: readonly LeftoverProcess[]): string {
  const names = processes.map(({ pid, command }) => `${pid} (${command})`);
  return `${names.length === 1 ? 'process' : 'processes'} ${names.join(', ')}`;
}

/** Escapes agents' text, so that it stays text. Each part of the editor reads different markup. */

import { oneLine, plain } from '../core/wording/text';

/** For the status bar and quick picks, which expand `$(icon)`. */
export function withoutIcons(text: string, limit?: number): string {
  return oneLine(text, limit).replace(/\$\([A-Za-z0-9-]+(~[A-Za-z]+)?\)/g, '\\$&');
}

/** For notifications and prompts, which link `[text](command:…)` and offer no escape for it. */
export function withoutLinks(text: string): string {
  return oneLine(text, 950).replace(/(?<=[\]$])\(/g, '\u200b(');
}

/** For tooltips. Escaping all punctuation also stops bare addresses from becoming links. */
export function withoutMarkdown(text: string): string {
  return plain(text)
    .split('\n')
    .map((line) => line.trim().replace(/[!-/:-@[-`{-~]/g, '\\$&'))
    .join('  \n');
}

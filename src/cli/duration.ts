import { UsageError } from './terminal';

const UNIT_MS: Readonly<Record<string, number>> = {
  s: 1000,
  m: 60_000,
  h: 3_600_000,
  d: 86_400_000,
  w: 604_800_000,
};

/** Turns the value of an option, such as `--since 1h30m`, into milliseconds. */
export function parseDuration(option: string, text: string): number {
  if (!/^(\d+(\.\d+)?[smhdw])+$/.test(text)) {
    throw new UsageError(`${option} takes a duration such as 90m, 12h or 2d, not "${text}".`);
  }
  return [...text.matchAll(/([\d.]+)(\w)/g)].reduce(
    (total, [, amount, unit = '']) => total + Number(amount) * (UNIT_MS[unit] ?? 0),
    0,
  );
}

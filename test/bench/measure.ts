import { setTimeout as sleep } from 'node:timers/promises';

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

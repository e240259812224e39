import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { bundleOf } from '../support/bundle';
import { installDsh } from '../support/install-dsh';
import { median, report, spread } from './measure';

const RUNS = 7;

function resultOf(node: string, entry: string, ...args: unknown[]) {
  return JSON.parse(
    execFileSync(node, [bundleOf(entry), ...args.map(String)], { encoding: 'utf8' }),
  );
}

/** The same home with a newest log of two sizes, so that what the size costs can be told. */
export async function dsh(folder: string) {
  const { node } = await installDsh();
  for (const megabytes of [200, 2]) {
    const home = join(folder, `home-${megabytes}`);
    const { path, seq } = resultOf(node, 'test/bench/dsh-home.ts', home, megabytes);
    const runs = Array.from({ length: RUNS }, (_, run) =>
      resultOf(process.execPath, 'test/bench/dsh-reader.ts', home, path, seq + run),
    );
    const column = (name: string) => runs.map((run) => run[name]);
    const subject = `500 dsh logs, the newest of ${megabytes} MB`;
    report(`${subject}: it shows after (ms)`, spread(column('newest')));
    report(`${subject}: the next 19 (ms)`, spread(column('next')));
    report(`${subject}: all (ms)`, spread(column('all')));
    report(`${subject}: heap and buffers`, `${median(column('megabytes')).toFixed(1)} MB`);
    report(`${subject}: bytes read for an append of ${runs[0].appended}`, spread(column('read')));
  }
}

/** Writes 500 compressed logs, the newest of a given size decoded. It needs the zstd of Node 22. */

import { randomBytes } from 'node:crypto';
import { utimesSync } from 'node:fs';
import * as zlib from 'node:zlib';
import { SessionWriter } from '../support/stand-ins/dsh/writer';

const STEPS_PER_MEGABYTE = 23;
const [home, megabytes] = process.argv.slice(2);
const { zstdCompressSync, constants } = zlib as any;
// dsh compresses as a stream, so its frames do not state their size. They do carry a checksum.
const frame = (bytes: Buffer) =>
  zstdCompressSync(bytes, {
    params: { [constants.ZSTD_c_contentSizeFlag]: 0, [constants.ZSTD_c_checksumFlag]: 1 },
  });
const output = (lines: number) =>
  Array.from(
    { length: lines },
    () => `row ${randomBytes(4).toString('hex')} is within the limits, so go on\n`,
  ).join('');

for (let index = 0; index < 500; index++) {
  const big = index === 0;
  const ageMs = 3_600_000 * (index + 1);
  const log = SessionWriter.create(home, { cwd: `/code/project-${index % 20}`, frame, ageMs });
  log
    .prompt('Go.')
    .title(`session-${index}`)
    .header('initial', { system: output(700) });
  for (let step = 0; step < (big ? Number(megabytes) * STEPS_PER_MEGABYTE : 10); step++) {
    log.reply({
      calls: [{ id: `c${step}`, name: 'bash', input: { command: 'make' } }],
      tokens: 9000,
    });
    log.result(`c${step}`, output(big ? 1000 : 20)).nextStep();
  }
  log.reply({ text: 'Done.', tokens: 9000 }).end();
  utimesSync(log.path, new Date(Date.now() - ageMs), new Date(Date.now() - ageMs));
  if (big) console.log(JSON.stringify({ path: log.path, seq: log.seq }));
}

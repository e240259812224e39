import { run } from '../../system/programs';
import type { FleetMirror } from '../monitor/mirror';
import { nonBlankLines, oneLine } from '../wording/text';
import { withoutAddresses } from './addresses';
import { tellChannel, type TellingOptions } from './channel';
import { Rejection, type Channel } from './outbox';

const TIMEOUT_MS = 30_000;

/** Starts to tell a program, which is run for each message, and gets it on standard input. */
export function tellProgram(
  mirror: FleetMirror,
  path: string,
  options: TellingOptions,
): { dispose(): void } {
  const env = withoutAddresses(options.env);
  const program: Channel = {
    label: `The program ${path}`,
    identity: path,
    deliver: async (json) => {
      const input = `${json}\n`;
      const { code, stderr } = await run(path, [], { env, input, timeoutMs: TIMEOUT_MS });
      if (code === 0) return;
      const ending = code === null ? 'a signal ended it' : `it exited with code ${code}`;
      const lastWords = nonBlankLines(stderr.slice(-1000)).at(-1);
      throw new Rejection(lastWords ? `${ending} (${oneLine(lastWords)})` : ending);
    },
  };
  return tellChannel(mirror, program, options);
}

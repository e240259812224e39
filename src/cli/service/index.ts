import { shellWord } from '../../core/wording/text';
import { defineCommand } from '../command';
import { reportBlindSpots, withFleet } from '../sources';
import { EXIT, UsageError, type Terminal } from '../terminal';
import { WATCH_OPTIONS, WATCH_OPTIONS_HELP, planWatch, type WatchValues } from '../watch-options';
import { instructions } from './instructions';
import type { ServiceManager } from './job';
import { launchd } from './launchd';
import { systemd } from './systemd';
import { argumentsOf, jobOf, secretsOf } from './watch-job';

const MANAGERS = new Map<string, ServiceManager>(Object.entries({ systemd, launchd }));

export const serviceCommand = defineCommand({
  summary: 'Print a systemd user unit, or a launchd plist, that runs watch.',
  help: `Usage: foundling service [--for systemd|launchd] [watch's options]

The file goes to standard output, and the commands that enable it to standard error. Nothing is
installed, and no secret is printed. --for defaults to launchd on macOS, and else to systemd.

${WATCH_OPTIONS_HELP}

Exit codes:
  0  the file was printed
  2  usage error, or a --root that cannot be watched`,
  options: { ...WATCH_OPTIONS, for: { type: 'string' } },
  // They are refused here, since the parser's own error would repeat what may be a secret address.
  allowPositionals: true,
  run: async ({ for: chosen, ...values }, terminal, positionals) => {
    if (positionals.length > 0) throw new UsageError('service takes only options.');
    if (process.platform === 'win32')
      throw new Error('There is no service for Windows. Run foundling watch in a terminal.');
    const name = chosen ?? (process.platform === 'darwin' ? 'launchd' : 'systemd');
    const manager = MANAGERS.get(name);
    if (!manager) throw new UsageError(`--for takes systemd or launchd, not "${name}".`);

    const { env } = terminal.machine;
    const plan = planWatch(values, terminal.machine);
    const options = argumentsOf(values, plan, env);
    // The bundle's own path, since a link to it may be as short-lived as npx's.
    const cli = [process.execPath, __filename];
    const asNode = process.versions.electron ? { ELECTRON_RUN_AS_NODE: '1' } : undefined;
    const job = jobOf([...cli, 'watch', ...options], env, asNode);
    if ((await checkRoots(values, terminal)) === EXIT.error) return EXIT.error;
    const reprint = [
      ...(asNode ? ['ELECTRON_RUN_AS_NODE=1'] : []),
      ...[...cli, 'service', '--for', name, ...options].map(shellWord),
    ];
    terminal.print(manager.describe(job));
    terminal.warn(instructions(manager, job, reprint.join(' '), secretsOf(plan)));
    return EXIT.ok;
  },
});

/** Says which roots `watch` would refuse, since the service would fail at each start where nobody looks. */
async function checkRoots({ root, harness }: WatchValues, terminal: Terminal): Promise<number> {
  if (!root) return EXIT.ok;
  return withFleet({ root, harness }, terminal, (fleet) => {
    fleet.discover();
    return Promise.resolve(reportBlindSpots(fleet, terminal));
  });
}

import { join } from 'node:path';
import type { ServiceManager } from './job';

const UNIT = 'foundling.service';

export const systemd: ServiceManager = {
  describe: ({ command, env, secretsFile }) =>
    [
      '[Unit]',
      'Description=Foundling: watches AI agents for a driver that has died',
      'StartLimitIntervalSec=15min',
      'StartLimitBurst=60',
      '',
      '[Service]',
      `ExecStart=${commandLine(command)}`,
      ...Object.entries(env).map(([name, value]) => `Environment=${quoted(`${name}=${value}`)}`),
      `EnvironmentFile=${pattern(secretsFile)}`,
      'SyslogIdentifier=foundling',
      'Restart=always',
      'RestartSec=10',
      '# Revived drivers outlive the watcher, and it outlives one that runs out of memory.',
      'KillMode=process',
      'OOMPolicy=continue',
      '',
      '[Install]',
      'WantedBy=default.target',
    ].join('\n'),
  pathOf: ({ configHome }) => join(configHome, 'systemd', 'user', UNIT),
  enable: () => [
    'systemctl --user daemon-reload',
    `systemctl --user enable ${UNIT}`,
    `systemctl --user restart ${UNIT}`,
    'loginctl enable-linger',
  ],
  follow: () => `journalctl --user --follow --unit ${UNIT}`,
};

function commandLine(command: readonly string[]): string {
  // systemd takes these characters in an argument but not in the program's path.
  const launcher = /["'\\$]/.test(command[0] ?? '') ? ['/bin/sh', '-c', 'exec "$@"', 'sh'] : [];
  return [...launcher, ...command].map((word) => quoted(word).replace(/\$/g, '$&$&')).join(' ');
}

function quoted(text: string): string {
  return `"${text.replace(/["\\]/g, '\\$&').replaceAll('%', '%%')}"`;
}

/** `EnvironmentFile` takes no quotes, and reads its path as a glob pattern. */
function pattern(path: string): string {
  return path.replace(/[*?[\]{}\\]/g, '\\$&').replaceAll('%', '%%');
}

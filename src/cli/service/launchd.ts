import { join } from 'node:path';
import { shellWord } from '../../core/wording/text';
import type { Job, ServiceManager } from './job';

const LABEL = 'foundling.watch';
const DOMAIN = '"gui/$(id -u)"';
/** launchd reads no file of variables, so a shell reads it and then becomes the watcher. */
const LOAD_SECRETS = 'set -a && . "$0" && exec "$@"';

export const launchd: ServiceManager = {
  describe: (job) =>
    [
      '<?xml version="1.0" encoding="UTF-8"?>',
      '<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">',
      '<plist version="1.0">',
      '<dict>',
      `  <key>Label</key>${string(LABEL)}`,
      '  <key>ProgramArguments</key>',
      '  <array>',
      ...['/bin/sh', '-c', LOAD_SECRETS, job.secretsFile, ...job.command].map(
        (word) => `    ${string(word)}`,
      ),
      '  </array>',
      '  <key>EnvironmentVariables</key>',
      '  <dict>',
      ...Object.entries(job.env).map(([name, value]) => `    <key>${name}</key>${string(value)}`),
      '  </dict>',
      `  <key>StandardOutPath</key>${string(logOf(job))}`,
      `  <key>StandardErrorPath</key>${string(logOf(job))}`,
      '  <key>RunAtLoad</key><true/>',
      '  <key>KeepAlive</key><true/>',
      '  <key>ThrottleInterval</key><integer>10</integer>',
      '  <!-- Revived drivers outlive the watcher, and are not slowed as background work is. -->',
      '  <key>AbandonProcessGroup</key><true/>',
      `  <key>ProcessType</key>${string('Interactive')}`,
      '</dict>',
      '</plist>',
    ].join('\n'),
  pathOf,
  enable: (job) => [
    `launchctl bootout ${DOMAIN}/${LABEL} 2>/dev/null || true`,
    `launchctl bootstrap ${DOMAIN} ${shellWord(pathOf(job))}`,
  ],
  follow: (job) => `tail -f ${shellWord(logOf(job))}`,
};

function pathOf({ home }: Job): string {
  return join(home, 'Library', 'LaunchAgents', `${LABEL}.plist`);
}

function logOf({ home }: Job): string {
  return join(home, 'Library', 'Logs', 'foundling.log');
}

function string(text: string): string {
  return `<string>${text.replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`)}</string>`;
}

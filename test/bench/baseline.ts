/** The floor, or with `yog` its method: the least that a reader can do, and what yog adds to it. */

import { execFileSync } from 'node:child_process';
import { readFileSync, readdirSync, readlinkSync } from 'node:fs';

const [workspace, method] = process.argv.slice(2);
const git = (...args: string[]) =>
  execFileSync('git', ['--git-dir', `${workspace}/repo.git`, ...args], {
    encoding: 'utf8',
    maxBuffer: Infinity,
  });

function walkProc() {
  for (const pid of readdirSync('/proc').filter((name) => /^\d+$/.test(name))) {
    try {
      for (const fd of readdirSync(`/proc/${pid}/fd`)) readlinkSync(`/proc/${pid}/fd/${fd}`);
    } catch {
      // It has exited, or is another user's.
    }
  }
}

for (const id of git('for-each-ref', '--format=%(refname:lstrip=3)', 'refs/heads/agents')
  .trim()
  .split('\n')) {
  const entry = readdirSync(`${workspace}/agents/${id}/messages`).at(-1);
  const step = readdirSync(`${workspace}/steps/${id}`).findLast((name) => /^\d+$/.test(name));
  readdirSync(`${workspace}/inbox/${id}`);
  for (const file of [
    `agents/${id}/name`,
    `agents/${id}/messages/${entry}`,
    `steps/${id}/${step}/response.json`,
  ]) {
    readFileSync(`${workspace}/${file}`, 'utf8');
  }
  if (method === 'yog') {
    walkProc();
    git('show', `agents/${id}:name`);
    git('log', '-1', '--format=%s', `agents/${id}`);
  }
}

import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { DesktopEditor } from '../../../scripts/editor/desktop-editor';
import { ProcessGroup } from '../../../scripts/editor/process-group';
import { scratch } from '../../support/world';

/** Like `code`: it starts the editor in a session of its own, and the editor writes `code.lock`. */
function launch({ onTerm = 'exit', patienceMs = 30_000 } = {}) {
  const data = scratch();
  const main = `trap '${onTerm}' TERM; sleep 0.2; printf $$ > code.lock
    while [ -d "${data}" ]; do sleep 0.05; done`;
  // The middle shell stays to reap the editor, which a container's init may never do.
  const script = `cd "$0" && setsid --fork sh -c 'sh -c "$0"; :' "$1" >/dev/null 2>&1`;
  const launcher = new ProcessGroup(['sh', '-c', script, data, main], { PATH: process.env.PATH });
  const editor = new DesktopEditor(launcher, data, patienceMs);
  onTestFinished(() => editor.stop());
  return { editor, launcher, lock: join(data, 'code.lock') };
}

test('an editor runs on after its launcher, until its own process ends', async () => {
  const { editor, launcher, lock } = launch();
  await launcher.ended;
  await expect.poll(() => readFileSync(lock, 'utf8')).toMatch(/^\d+$/);
  expect(editor.running).toBe(true);
  process.kill(Number(readFileSync(lock, 'utf8')));
  await editor.ended;
  expect(editor.running).toBe(false);
});

test('Ctrl-C while the editor is starting ends it once it has started', async () => {
  const { editor, lock } = launch({ onTerm: 'touch code.lock.ended; exit' });
  await editor.stop();
  expect(existsSync(`${lock}.ended`)).toBe(true);
  expect(editor.running).toBe(false);
});

test('an editor that does not quit still counts as running, so its profile is kept', async () => {
  const { editor, lock } = launch({ onTerm: '', patienceMs: 200 });
  await expect.poll(() => existsSync(lock)).toBe(true);
  await editor.stop();
  await editor.ended;
  expect(editor.running).toBe(true);
});

test('a launcher that fails has opened no window', async () => {
  const launcher = new ProcessGroup(['sh', '-c', 'exit 1'], { PATH: process.env.PATH });
  const editor = new DesktopEditor(launcher, scratch());
  await editor.ended;
  await editor.stop();
  expect(editor).toMatchObject({ failed: true, running: false });
});

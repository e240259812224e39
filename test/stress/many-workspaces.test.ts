import { expect, test } from 'vitest';
import { asked } from '../support/litany';
import { inShell } from '../support/shell';
import { World } from '../support/world';

test('400 workspaces are read with 1,024 descriptors, once and by an open fleet', async () => {
  const world = new World();
  asked(world.workspace(), 'a');
  await inShell(world, 'mkdir root; for n in $(seq 400); do cp -al orchard root/$n; done');
  const status = await inShell(world, 'ulimit -n 1024; exec "$@" status --json --root root');
  expect(status).toMatchObject({ code: 1, stderr: '' });
  const orphans = JSON.parse(status.stdout).agents.map(({ orphan }: any) => orphan);
  expect(orphans).toEqual(Array(400).fill('mail'));
  expect(
    await inShell(world, 'ulimit -n 1024; exec "$@" root 400', 'test/support/await-orphans.ts'),
  ).toEqual({ code: 0, stdout: 'watching its refs\n', stderr: '' });
}, 180_000);

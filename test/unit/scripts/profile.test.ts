import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Profile } from '../../../scripts/editor/profile';

test.each([
  ['desktop', 'User'],
  ['remote', 'Machine'],
])('a %s window is kept from the claude and codex on PATH', (_, scope) => {
  const profile = new Profile();
  onTestFinished(() => profile.remove());
  const path = join(profile.root, 'data', scope, 'settings.json');
  expect(JSON.parse(readFileSync(path, 'utf8'))).toMatchObject({
    'foundling.executables.claude': join(profile.root, 'no-claude'),
    'foundling.executables.codex': join(profile.root, 'no-codex'),
  });
});

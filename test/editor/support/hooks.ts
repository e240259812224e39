import { resolve } from 'node:path';
import { afterAll, afterEach } from 'vitest';
import { openEditors } from './editor';

const FAILURES = resolve(__dirname, '../../../.cache/failures');

afterEach(async ({ task }) => {
  if (task.result?.state !== 'fail') return;
  const name = task.name.replace(/\W+/g, '-').slice(0, 100);
  const windows = [...openEditors].flatMap((editor) => editor.windows);
  for (const [index, window] of windows.entries()) {
    const path = resolve(FAILURES, `${name}-${index + 1}.png`);
    await window.screenshot(path);
    console.error(`Screenshot of the failure: ${path}`);
  }
});

afterAll(async () => {
  await Promise.all([...openEditors].map((editor) => editor.close()));
});

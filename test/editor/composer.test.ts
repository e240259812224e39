import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { mailOf } from '../support/drivers';
import { answered } from '../support/litany';
import { setScript } from '../support/stand-ins/litany/script';
import { scratch } from '../support/world';
import { createWorkspace, expectInInspector, test } from './support/fixtures';
import type { EditorWindow } from './support/window';

const expectDraft = (window: EditorWindow) =>
  expect.poll(() => window.inInspector('#draft').inputValue());

test('a draft survives a restart', async ({ editor, window, ws }) => {
  answered(ws, 'birch');
  await window.inspect('birch');
  await window.webview().getByLabel('Message').fill('Line one.\nLine two.');
  const stored = () => readFileSync(join(editor.storage, 'drafts.json'), 'utf8');
  await expect.poll(stored).toContain('Line two.');
  expect(JSON.parse(stored()).version).toBe(1);

  await window.reload();
  await window.openView();
  await window.inspect('birch');
  await expectDraft(window).toBe('Line one.\nLine two.');
});

test('a text that was delivered leaves the box in every window, even if the agent then fails', async ({
  editor,
  window,
  ws,
}) => {
  const fern = answered(ws, 'fern');
  setScript(fern, [{ kind: 'crash', words: 'no adapter' }]);
  await window.inspect('fern');
  await window.inInspector('#draft').fill('Only once.');
  await window.inInspector('#draft').blur();
  const second = await editor.openWindow();
  await second.openView();
  await second.inspect('fern');
  await expectDraft(second).toBe('Only once.');

  await window.inInspector('#send').click();
  await expectInInspector(window, '#outcome').toMatch(/no adapter.*was delivered/);
  await expectDraft(window).toBe('');
  await second.page.bringToFront();
  await expectDraft(second).toBe('');
});

test('a reload during a send comes back on the same agent, without the text', async ({
  window,
  watch,
  engine,
}) => {
  // While the file `hang` exists, this engine does its work and then hangs.
  const folder = scratch();
  const [hanging, hang] = [join(folder, 'litany'), join(folder, 'hang')];
  const script = `#!/bin/sh\n'${engine}' "$@" || exit\nwhile [ -e '${hang}' ]; do sleep 0.1; done\n`;
  writeFileSync(hanging, script, { mode: 0o755 });
  const ws = createWorkspace();
  await watch([ws.path], { 'foundling.executables.litany': hanging });
  const [, damson] = ['elm', 'damson'].map((name) => answered(ws, name));
  await window.inspect('elm');
  await window.inspect('damson');
  writeFileSync(hang, '');
  onTestFinished(() => rmSync(hang));
  await window.inInspector('#draft').fill('On its way.');
  await window.inInspector('#send').click();
  await expect.poll(() => mailOf(damson)).toContain('On its way.');
  await window.reload();
  await expectInInspector(window, 'h1').toContain('damson');
  await expectInInspector(window, '#entries').toContain('On its way.');
  await expectDraft(window).toBe('');
});

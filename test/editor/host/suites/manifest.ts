import assert from 'node:assert/strict';
import * as vscode from 'vscode';
import { retry } from '../../support/waiting';
import type { HostTests } from '../suite';

function foundling() {
  const extension = vscode.extensions.getExtension('foundling.foundling');
  assert.ok(extension, 'The editor has not loaded the extension.');
  return extension;
}

export const tests: HostTests = {
  async 'the extension activates by itself'() {
    await retry('see it active', async () => assert.ok(foundling().isActive));
    // An extension whose activation threw counts as active too; this rethrows the error.
    await foundling().activate();
  },

  async 'every command in the manifest is registered'() {
    const declared: { command: string }[] = foundling().packageJSON.contributes.commands;
    assert.ok(declared.length > 0, 'The manifest declares no commands.');
    const registered = new Set(await vscode.commands.getCommands());
    const missing = declared.map(({ command }) => command).filter((id) => !registered.has(id));
    assert.deepEqual(missing, []);
  },
};

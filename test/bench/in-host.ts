/** The steps that `idle.ts`'s suites share, inside the extension host. */

import { writeFileSync } from 'node:fs';
import * as vscode from 'vscode';

export async function openView() {
  await vscode.extensions.getExtension('foundling.foundling')!.activate();
  await vscode.commands.executeCommand('foundling.agents.focus');
}

export async function addSource() {
  const settings = vscode.workspace.getConfiguration('foundling');
  await settings.update('roots', [process.env.BENCH_ROOT], true);
}

/** Writes the figures for the benchmark, with the diagnostics that show what was read. */
export async function handBack(figures: object) {
  await vscode.commands.executeCommand('foundling.showDiagnostics');
  const diagnostics = vscode.window.activeTextEditor?.document.getText();
  writeFileSync(process.env.BENCH_RESULT!, JSON.stringify({ ...figures, diagnostics }));
}

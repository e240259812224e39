import { writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { inspect } from 'node:util';
import * as vscode from 'vscode';

export interface Scratch {
  /** The folder that the window has open. */
  folder: string;
  home: string;
}

/** What a file in `suites/` exports as `tests`. They run in order, in one extension host. */
export type HostTests = Record<string, (scratch: Scratch) => Promise<void>>;

/** The marker file's content, rewritten as the suite goes so that a crash leaves a trace. */
export interface Report {
  passed: string[];
  failed: string[];
  unfinished: string[];
}

export async function runInHost(tests: HostTests, marker: string): Promise<void> {
  const scratch = { folder: vscode.workspace.workspaceFolders![0]!.uri.fsPath, home: homedir() };
  const report: Report = { passed: [], failed: [], unfinished: Object.keys(tests) };
  writeFileSync(marker, JSON.stringify(report));
  for (const [name, test] of Object.entries(tests)) {
    try {
      await test(scratch);
      report.passed.push(name);
    } catch (error) {
      report.failed.push(`${name}\n${inspect(error)}`);
    }
    report.unfinished.shift();
    writeFileSync(marker, JSON.stringify(report));
  }
  if (report.failed.length > 0) throw new Error(`${report.failed.length} failed.`);
}

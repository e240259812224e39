import { isAbsolute, join } from 'node:path';
import * as vscode from 'vscode';
import { parsePrices, type DeclaredPrices } from '../core/model/prices';
import {
  DEFAULT_QUIET_MINUTES,
  DEFAULT_SETTINGS,
  type DemoSettings,
  type Remote,
  type Settings,
} from '../core/model/settings';
import { asArray, asCount, asObject, asString } from '../system/json';
import { expandPath } from '../system/paths';
import type { ViewOptions } from './tree/outline';

/** The harnesses that have a `foundling.<harness>.environment` setting. */
const WITH_ENVIRONMENT = ['claude', 'codex', 'litany', 'dsh'];

function configuration(): vscode.WorkspaceConfiguration {
  return vscode.workspace.getConfiguration('foundling');
}

/** Reads the monitor's settings. People edit them by hand, so a value of the wrong type counts as unset. */
export function readSettings(demo: DemoSettings | null, remotes: readonly Remote[]): Settings {
  const settings = configuration();
  // With 0 days every alarm would lapse as it rose.
  const alarmDays = asNonNegative(settings.get('alarmDays')) ?? 0;
  return {
    roots: addedRoots(),
    folders: openFolders(),
    defaultRoots: true,
    harnesses: stringList(settings.get('harnesses')).map((name) => name.trim().toLowerCase()),
    alarmDays: alarmDays > 0 ? alarmDays : DEFAULT_SETTINGS.alarmDays,
    graceSeconds: asNonNegative(settings.get('graceSeconds')) ?? DEFAULT_SETTINGS.graceSeconds,
    contextWindows: recordOf(settings.get('contextWindows'), asCount),
    prices: { ...demo?.prices, ...declaredPrices() },
    trusted: vscode.workspace.isTrusted,
    executables: recordOf(settings.get('executables'), asString),
    environment: recordOf(settings.get('environment'), asString),
    harnessEnvironments: Object.fromEntries(
      WITH_ENVIRONMENT.map((name) => [name, environmentOf(name)]),
    ),
    remotes,
    demo,
    watcher: null,
  };
}

export function declaredPrices(): DeclaredPrices {
  return parsePrices(configuration().get('prices'), 'foundling.prices');
}

export function environmentOf(harness: string): Record<string, string> {
  return recordOf(configuration().get(`${harness}.environment`), asString);
}

export function onSettingsChange(listener: () => void): vscode.Disposable {
  return vscode.Disposable.from(
    vscode.workspace.onDidChangeConfiguration((event) => {
      if (event.affectsConfiguration('foundling')) listener();
    }),
    vscode.workspace.onDidChangeWorkspaceFolders(listener),
    vscode.workspace.onDidGrantWorkspaceTrust(listener),
  );
}

export function viewOptions(): ViewOptions {
  return {
    folders: openFolders(),
    now: Date.now(),
    quietMinutes: asNonNegative(configuration().get('quietMinutes')) ?? DEFAULT_QUIET_MINUTES,
  };
}

export function addedRoots(): string[] {
  return stringList(configuration().get('roots')).map(resolveRoot);
}

/** Edits the list that is in force: the workspace's if it has one, else the user's. */
export async function editRoots(edit: (roots: string[]) => string[]): Promise<void> {
  const settings = configuration();
  const inWorkspace =
    vscode.workspace.isTrusted && settings.inspect('roots')?.workspaceValue !== undefined;
  await settings.update('roots', edit(stringList(settings.get('roots'))), !inWorkspace);
}

/** Returns a root's absolute path. A relative one starts at the first open folder. */
export function resolveRoot(root: string): string {
  const path = root.trim();
  const relative = !isAbsolute(path) && !path.startsWith('~');
  return expandPath(relative ? join(openFolders()[0] ?? '~', path) : path, process.env);
}

function openFolders(): string[] {
  return (vscode.workspace.workspaceFolders ?? [])
    .filter(({ uri }) => uri.scheme === 'file')
    .map(({ uri }) => uri.fsPath);
}

function stringList(value: unknown): string[] {
  return (typeof value === 'string' ? [value] : asArray(value))
    .flatMap((item) => asString(item) ?? [])
    .filter((item) => item.trim() !== '');
}

function asNonNegative(value: unknown): number | null {
  return typeof value === 'number' && value >= 0 ? value : null;
}

function recordOf<T>(value: unknown, accept: (entry: unknown) => T | null): Record<string, T> {
  return Object.fromEntries(
    Object.entries(asObject(value)).flatMap(([key, entry]) => {
      const accepted = accept(entry);
      return accepted === null ? [] : [[key, accepted]];
    }),
  );
}

export function showsHidden(): boolean {
  return configuration().get('showHidden') === true;
}

export function sendsQuotes(): boolean {
  return configuration().get('webhook.quotes') === true;
}

export function notifies(): boolean {
  return configuration().get('notifications') !== false;
}

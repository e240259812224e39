import * as vscode from 'vscode';
import { fileView } from '../../core/history/log-file';
import { STOP } from '../../core/model/actions';
import type { Host, SourceStatus } from '../../core/model/vocabulary';
import type { FleetMirror } from '../../core/monitor/mirror';
import { hostStopWarning } from '../../core/wording/drivers';
import type { FleetClient } from '../../worker/client';
import type { Documents } from '../documents';
import { withoutIcons } from '../escape';
import { confirm } from './prompts';
import { rowOf } from './target';

type SourceWithHost = SourceStatus & { host: Host };

/** Opens an address in the browser. In a remote window the editor forwards the port first. */
export async function openPage(address: string): Promise<void> {
  await vscode.env.openExternal(vscode.Uri.parse(address));
}

async function resolveSourceWithHost(
  mirror: FleetMirror,
  target: unknown,
): Promise<SourceWithHost | undefined> {
  const row = rowOf(target);
  const location = row && 'source' in row ? row.source.location : undefined;
  const sources = mirror.sources.filter(
    (source): source is SourceWithHost =>
      source.host !== null && (location ?? source.location) === source.location,
  );
  if (sources.length === 0) throw new Error('No host that Foundling started is running.');
  if (sources.length === 1) return sources[0];
  return (
    await vscode.window.showQuickPick(
      sources.map((source) => ({ label: withoutIcons(source.location), source })),
    )
  )?.source;
}

/** Opens the page of an agent's or a host's row. With no row it asks, if there are several pages. */
export async function openHostPage(mirror: FleetMirror, target: unknown): Promise<void> {
  const row = rowOf(target);
  let page: string | null | undefined;
  if (!row) page = await pickPage(mirror);
  else if ('agent' in row) page = row.agent.page;
  else page = (await resolveSourceWithHost(mirror, target))?.host.page;
  if (page === null) throw new Error('No host with a page is known to be running.');
  if (page) await openPage(page);
}

/** Returns the only page, or the one that the person picks. Null if there is none, undefined on cancel. */
async function pickPage({ driven, sources }: FleetMirror): Promise<string | null | undefined> {
  const pages = new Set([
    ...[...driven.values()].flatMap(({ page }) => page ?? []),
    ...sources.flatMap(({ host }) => host?.page ?? []),
  ]);
  return pages.size > 1 ? vscode.window.showQuickPick([...pages]) : ([...pages][0] ?? null);
}

export async function openHostLog(
  mirror: FleetMirror,
  documents: Documents,
  target: unknown,
): Promise<void> {
  const source = await resolveSourceWithHost(mirror, target);
  if (!source) return;
  const log = fileView(source.host.log, () => true);
  if (!log) throw new Error(`${source.host.log} cannot be read.`);
  await documents.show(log);
}

export async function stopHost(client: FleetClient, target: unknown): Promise<void> {
  const source = await resolveSourceWithHost(client.mirror, target);
  if (!source) return;
  const driven = [...client.mirror.driven.values()].filter(
    ({ page }) => page !== null && page === source.host.page,
  );
  const question = 'Stop the host that Foundling started?';
  if (await confirm(question, hostStopWarning(driven.length), 'Stop Host'))
    await client.calls.runAction(source.location, { action: STOP.id, agent: null });
}

import * as vscode from 'vscode';
import type { Agent } from '../../core/model/vocabulary';
import { nameOf } from '../../core/wording/sentences';
import type { FleetClient } from '../../worker/client';
import { withoutLinks } from '../escape';
import { requireTrust } from './trust';

export async function releaseAgent(client: FleetClient, agent: Agent): Promise<void> {
  if (!agent.abilities.includes('release'))
    throw new Error(`${nameOf(agent)} is not waiting to be released.`);
  if (!requireTrust()) return;
  const detail =
    "This lowers its debounce without waiting for the project's worker. Its first turn will use platform defaults, and may be in the wrong dialect.";
  if (
    await vscode.window.showWarningMessage(
      withoutLinks(`Release ${nameOf(agent)}?`),
      { modal: true, detail },
      'Release',
    )
  ) {
    await client.calls.release({ source: agent.source, id: agent.id });
  }
}

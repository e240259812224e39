import * as vscode from 'vscode';
import type { RequestHistory, RequestStep } from '../../core/model/harness';
import type { Agent } from '../../core/model/vocabulary';
import { nameOf } from '../../core/wording/sentences';
import { countOf, formatTime, joinParts, oneLine } from '../../core/wording/text';
import type { FleetClient } from '../../worker/client';
import type { Documents } from '../documents';
import { withoutIcons, withoutLinks } from '../escape';

const UNEXPLAINED = 'no header explains it';

function labelOf({ turn, step, retry }: RequestStep): string {
  return `Turn ${turn}, step ${step}${retry > 0 ? `, retry ${retry}` : ''}`;
}

/** What an agent's model calls were sent, rebuilt from its record. */
export class Requests {
  constructor(
    private readonly client: FleetClient,
    private readonly documents: Documents,
  ) {}

  async showHistory(agent: Agent): Promise<void> {
    const { snapshots, steps } = await this.historyOf(agent);
    const unexplained = steps.filter(({ explained }) => !explained).length;
    const items = snapshots.map(({ reason, time, changes }, index) => ({
      index,
      label: withoutIcons(`${index + 1}. ${reason}`),
      description: formatTime(time),
      detail: withoutIcons(changes.join(' · '), 400) || 'nothing changed',
    }));
    if (items.length === 0)
      throw new Error(`The record of ${nameOf(agent)} holds no request header.`);
    const picked = await vscode.window.showQuickPick(items.reverse(), {
      title: withoutLinks(`Request history of ${nameOf(agent)}`),
      placeHolder: joinParts([
        'Pick one to compare with the one before',
        unexplained > 0 && `no header explains ${countOf(unexplained, 'step')}`,
      ]),
      matchOnDetail: true,
    });
    if (!picked) return;
    const name = oneLine(agent.name, 40);
    const page = (index: number): vscode.Uri =>
      this.documents.publish(`${name} header ${index + 1}.md`, snapshots[index]?.text ?? '');
    const { index } = picked;
    if (index === 0) await vscode.commands.executeCommand('vscode.open', page(0));
    else
      await vscode.commands.executeCommand(
        'vscode.diff',
        page(index - 1),
        page(index),
        `${name}: header ${index} ↔ ${index + 1}`,
      );
  }

  async showRequest(agent: Agent): Promise<void> {
    const { steps } = await this.historyOf(agent);
    const items = steps.map((step, index) => ({
      index,
      label: labelOf(step),
      description: joinParts([formatTime(step.time), !step.explained && UNEXPLAINED]),
    }));
    if (items.length === 0) throw new Error(`${nameOf(agent)} has made no model call.`);
    const picked = await vscode.window.showQuickPick(items.reverse(), {
      title: withoutLinks(`Requests of ${nameOf(agent)}`),
    });
    if (!picked) return;
    const body = await this.client.calls.request(
      { source: agent.source, id: agent.id },
      picked.index,
    );
    if (body === null) throw new Error(`${picked.label} cannot be rebuilt: ${UNEXPLAINED}.`);
    const title = `${oneLine(agent.name, 40)} ${picked.label.toLowerCase()}.json`;
    await this.documents.show({
      kind: 'page',
      title,
      text: `${JSON.stringify(JSON.parse(body), null, 2)}\n`,
      line: 0,
    });
  }

  private async historyOf({ source, id, harness }: Agent): Promise<RequestHistory> {
    const history = await this.client.calls.requestHistory({ source, id });
    if (!history) throw new Error(`Foundling cannot rebuild the requests of ${harness} agents.`);
    return history;
  }
}

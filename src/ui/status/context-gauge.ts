import * as vscode from 'vscode';
import { ASK_WINDOW, hasAction } from '../../core/model/actions';
import { pressureOf, type Pressure } from '../../core/model/context';
import type { Agent } from '../../core/model/vocabulary';
import type { FleetMirror } from '../../core/monitor/mirror';
import { describeContext, contextGaugeLabel } from '../../core/wording/context';
import { nameOf } from '../../core/wording/sentences';
import { realPath } from '../../system/files';
import { withoutIcons } from '../escape';
import { Throttle } from '../throttle';
import type { AgentsView } from '../tree/view';
import { followedAgent } from './followed-agent';

const REDRAW_GAP_MS = 500;
const NAME_LENGTH = 24;

const BACKGROUNDS: Record<Pressure, vscode.ThemeColor | undefined> = {
  easy: undefined,
  nearing: new vscode.ThemeColor('statusBarItem.warningBackground'),
  over: new vscode.ThemeColor('statusBarItem.errorBackground'),
};

/** Shows in the status bar how full one agent's context window is. */
export function showContextGauge(mirror: FleetMirror, view: AgentsView): vscode.Disposable {
  const item = vscode.window.createStatusBarItem('context', vscode.StatusBarAlignment.Right, 100);
  item.name = 'Foundling: Context Window';
  let shown: Agent | undefined;

  const redraws = new Throttle(REDRAW_GAP_MS, () => {
    if (mirror.receiving) return;
    const uri = vscode.window.activeTextEditor?.document.uri;
    const agent =
      view.selection ??
      followedAgent(mirror, uri?.scheme === 'file' ? realPath(uri.fsPath) : undefined);
    if (agent === shown) return;
    shown = agent;
    if (!agent) {
      item.hide();
      return;
    }
    const pressure = pressureOf(agent.context);
    item.text = `$(${pressure === 'easy' ? 'dashboard' : 'warning'}) ${withoutIcons(agent.name, NAME_LENGTH)} ${contextGaugeLabel(agent.context)}`;
    item.backgroundColor = BACKGROUNDS[pressure];
    const sentences = describeContext(agent.context);
    const asks = agent.context.window === null && hasAction(agent, ASK_WINDOW);
    const target = { source: agent.source, id: agent.id };
    item.command = asks
      ? { title: ASK_WINDOW.title, command: 'foundling.askContextWindow', arguments: [target] }
      : 'foundling.findAgent';
    const click = asks ? 'Click to ask for the window.' : 'Click to pick another agent.';
    // Not Markdown, which the editor parses on every change, hovered or not.
    item.tooltip = [nameOf(agent), ...sentences, click].join('\n');
    item.accessibilityInformation = {
      label: [`${nameOf(agent)}.`, ...sentences].join(' '),
    };
    item.show();
  });
  const redraw = (): void => redraws.request();
  return vscode.Disposable.from(
    mirror.onChange(redraw),
    view.onDidSelect(redraw),
    vscode.window.onDidChangeActiveTextEditor(redraw),
    redraws,
    item,
  );
}

import * as vscode from 'vscode';
import type { FleetMirror } from '../../core/monitor/mirror';
import { blindSpotOf } from '../../core/wording/sources';
import { countOf, oneLine } from '../../core/wording/text';
import { withoutIcons } from '../escape';

const NAME_LENGTH = 24;

/** Shows a status bar item while some agents cannot be watched, since their alarms would be missed. */
export function showBlindSpots(mirror: FleetMirror): vscode.Disposable {
  const item = vscode.window.createStatusBarItem('blind', vscode.StatusBarAlignment.Right, 101);
  item.name = 'Foundling: Unwatched Agents';
  item.command = 'foundling.agents.focus';
  let shown = '';

  const redraw = (): void => {
    const { stale, sources } = mirror;
    const failed = sources.filter((source) => blindSpotOf(source) !== null);
    const reasons =
      stale === null
        ? failed.map((source) => `${source.label}: ${blindSpotOf(source) ?? ''}`)
        : [stale];
    if (reasons.join() === shown) return;
    shown = reasons.join();
    if (reasons.length === 0) {
      item.hide();
      return;
    }
    const subject =
      stale !== null
        ? 'agents'
        : failed.length > 1
          ? countOf(failed.length, 'source')
          : withoutIcons(failed[0]?.label ?? '', NAME_LENGTH);
    item.text = `$(eye-closed) Not watching ${subject}`;
    item.tooltip = reasons.map((reason) => oneLine(reason, 1000)).join('\n');
    item.show();
  };
  return vscode.Disposable.from(mirror.onChange(redraw), item);
}

/** What the rows' menus in the manifest offer, and what that means for their commands. */

import { ASK_WINDOW, RESUME, RESUME_IN_TERMINAL, STOP } from '../../core/model/actions';
import { awaitsAnswer } from '../../core/model/answer';
import type { Family } from '../../core/model/family';
import type { Scope } from '../../core/model/keep-alive';
import { isInterrupted } from '../../core/model/vocabulary';
import type { FleetMirror } from '../../core/monitor/mirror';
import { availableActions, offersRevival } from '../../core/revive/offers';
import { isObject } from '../../system/json';
import { canTurnOn, isScheduled } from './keep-alive';

/** The tag of each action that has a menu entry of its own, by id. More Actions… offers the rest. */
const ACTION_TAGS = new Map([
  [RESUME.id, 'resumable'],
  [STOP.id, 'stoppable'],
  [RESUME_IN_TERMINAL.id, 'terminal'],
  [ASK_WINDOW.id, 'askWindow'],
  ['release', 'releasable'],
  ['request', 'request'],
  ['request-history', 'requestHistory'],
]);

/** The argument that stands for the row that the keyboard is on. The keybindings pass it. */
export const FOCUSED_ROW = '@selection';

/** The commands on an agent that a row offers in its context menu, and never as a button. */
const CONTEXT_MENU_ONLY = new Set([
  'askContextWindow',
  'copyId',
  'dismissAlarm',
  'endTool',
  'inspectAgent',
  'keepAlive',
  'openDriverLog',
  'openHostPage',
  'openTerminal',
  'openWorktree',
  'resumeAgent',
  'resumeInTerminal',
  'runAction',
  'sendMessage',
  'showChanges',
  'showRequest',
  'showRequestHistory',
  'stopAgent',
  'turnOffKeepAlive',
]);

/** Returns the words that the manifest's menus match on, for an agent's row and its banner. */
export function tagsOf(family: Family): string[] {
  const { agent } = family;
  const conditions = {
    revivable: offersRevival(agent),
    answerable: awaitsAnswer(agent),
    page: agent.page !== null,
    worktree: agent.worktree !== null,
    interrupted: isInterrupted(agent) && agent.worktree !== null,
    alarm: agent.attention,
    scheduled: isScheduled(agent),
  };
  return [
    'agent',
    ...new Set(availableActions(family).map(({ id }) => ACTION_TAGS.get(id) ?? 'moreActions')),
    ...Object.entries(conditions).flatMap(([tag, holds]) => (holds ? tag : [])),
  ];
}

/** Returns the words for the entries that turn Keep Alive on and off, for any row that has a scope. */
export function keepAliveTagsOf(scope: Scope, mirror: FleetMirror): string[] {
  return [
    ...(canTurnOn(scope, mirror) ? ['keepable'] : []),
    ...(mirror.coverOf(scope) ? ['kept'] : []),
  ];
}

/**
 * Returns what a command should act on, given the arguments that the editor passed.
 *
 * The editor forgets its rows while it redraws them, and passes `undefined` for a row whose menu is
 * used just then. A right click has put the keyboard on that row, so it can still be found. A click
 * on a row's button has not, so those commands are left to ask.
 */
export function targetOf(command: string, args: readonly unknown[]): unknown {
  const [target] = args;
  // The title bar passes the focused row to its buttons, but a search must always ask.
  if (command === 'findAgent' && isObject(target) && 'row' in target) return undefined;
  const rowWasLost = args.length > 0 && target === undefined;
  return rowWasLost && CONTEXT_MENU_ONLY.has(command) ? FOCUSED_ROW : target;
}

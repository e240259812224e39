/** What the rows' menus in the manifest offer, and what that means for their commands. */

/** The argument that stands for the row that the keyboard is on. The keybindings pass it. */
export const FOCUSED_ROW = '@selection';

/** The commands on an agent that a row offers in its context menu, and never as a button. */
const CONTEXT_MENU_ONLY = new Set([
  'copyId',
  'dismissAlarm',
  'inspectAgent',
  'openDriverLog',
  'openTerminal',
  'openWorktree',
  'resumeAgent',
  'sendMessage',
  'showRequest',
  'showRequestHistory',
  'stopAgent',
]);

/**
 * Returns what a command should act on, given the arguments that the editor passed.
 *
 * The editor forgets its rows while it redraws them, and passes `undefined` for a row whose menu is
 * used just then. A right click has put the keyboard on that row, so it can still be found. A click
 * on a row's button has not, so those commands are left to ask.
 */
export function targetOf(command: string, args: readonly unknown[]): unknown {
  const [target] = args;
  const rowWasLost = args.length > 0 && target === undefined;
  return rowWasLost && CONTEXT_MENU_ONLY.has(command) ? FOCUSED_ROW : target;
}

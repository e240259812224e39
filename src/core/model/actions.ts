/** What can be done with an agent besides reading and messaging it, as data that any view can offer. */

export interface Action {
  /** Unique within its harness. */
  id: string;
  /** For a menu. */
  title: string;
  /** It changes nothing and runs no program, so it is allowed in a workspace that is not trusted. */
  readOnly?: true;
  /** Shown before it runs, as `question`, or else "<verb> <agent>?", with the detail beneath. */
  confirmation?: { verb: string; detail: string; question?: string };
}

/** Ends an agent's driver and its descendants'. Core journals it, so that it never reads as a death. */
export const STOP: Action = { id: 'stop', title: 'Stop Agent…' };

/** Starts a driver without a message. It is a revival, so core runs it through `Route.resume`. */
export const RESUME: Action = { id: 'resume', title: 'Resume Without a Message' };

/** Opens the session interactively, in its folder. Its result is a `TerminalCommand`. */
export const RESUME_IN_TERMINAL: Action = { id: 'terminal', title: 'Resume in Terminal' };

/** Asks the harness's program for a window that its logs do not record. Each harness adds its confirmation. */
export const ASK_WINDOW: Action = { id: 'context-window', title: 'Ask for Context Window…' };

export interface ActionRequest {
  action: string;
  /** The agent's id, or null to stop the source's host. */
  agent: string | null;
  /** The `value` of the option that the person picked, if the action asked. */
  choice?: number;
}

export type ActionResult =
  | { kind: 'done' }
  /** The action is run again, with the person's choice. */
  | { kind: 'choose'; title: string; hint?: string; options: ActionOption[] }
  | { kind: 'page'; page: Page }
  | { kind: 'diff'; title: string; before: Page; after: Page }
  | { kind: 'terminal'; command: TerminalCommand };

/** A program for the person to use in a terminal. It is run with no shell. */
export interface TerminalCommand {
  program: string;
  args: string[];
  cwd: string;
  /** The variables that name its home. They are not secret, so they may be printed. Null unsets one. */
  env: Record<string, string | null>;
  /** To be agreed to before it is run. */
  consent?: Consent;
}

/** Something that only the person can agree to, such as running without permission checks. */
export interface Consent {
  question: string;
  detail: string;
  /** For the button that agrees. */
  verb: string;
}

export interface ActionOption {
  value: number;
  label: string;
  description?: string;
  detail?: string;
}

/** A read-only document. An extension at the end of its title chooses the highlighting. */
export interface Page {
  title: string;
  text: string;
}

export const DONE: ActionResult = { kind: 'done' };

export function findAction(agent: { actions: readonly Action[] }, id: string): Action | undefined {
  return agent.actions.find((action) => action.id === id);
}

export function hasAction(agent: { actions: readonly Action[] }, { id }: Action): boolean {
  return findAction(agent, id) !== undefined;
}

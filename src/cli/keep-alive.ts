import { realpathSync } from 'node:fs';
import { isHandled } from '../core/model/decision';
import { agentScope, scopeKey, scopeOf, type Scope } from '../core/model/keep-alive';
import type { Agent } from '../core/model/vocabulary';
import type { Fleet } from '../core/monitor/fleet';
import { LARGEST_DAILY_CAP, StoredChoices, isDailyCap } from '../core/revive/unattended/choices';
import { Keeper } from '../core/revive/unattended/keeper';
import { SharedState } from '../core/revive/unattended/shared-state';
import { NOTHING_TO_CANCEL, keepAliveTerms } from '../core/wording/keep-alive';
import { nameOf } from '../core/wording/sentences';
import { oneLine } from '../core/wording/text';
import { ifReadable } from '../system/files';
import { expandPath } from '../system/paths';
import { defineCommand, say, type Values } from './command';
import { PAUSED, capText, keepAliveList, nextSteps, scopeText } from './keep-alive-list';
import { reviveAgent } from './revive';
import {
  SOURCE_HELP,
  SOURCE_OPTIONS,
  reportBlindSpots,
  withFleet,
  withSettledFleet,
} from './sources';
import { findAgent } from './target';
import { EXIT, UsageError, type Terminal } from './terminal';

const OPTIONS = {
  ...SOURCE_OPTIONS,
  project: { type: 'string' },
  source: { type: 'string' },
  off: { type: 'boolean' },
  cancel: { type: 'boolean' },
  now: { type: 'boolean' },
  pause: { type: 'boolean' },
  resume: { type: 'boolean' },
  'daily-cap': { type: 'string' },
} as const;

type Options = Values<typeof OPTIONS>;

const ACTIONS = ['off', 'cancel', 'now', 'pause', 'resume', 'daily-cap'] as const;

export const keepAliveCommand = defineCommand({
  summary: 'Choose what is revived without you, and see what comes next.',
  help: `Usage:
  foundling keep-alive                           List what is on, and what comes next.
  foundling keep-alive <id or name> [--off]      An agent, with its descendants.
  foundling keep-alive --project DIR [--off]     Every session filed under that folder.
  foundling keep-alive --source DIR [--off]      Every agent of that workspace, home or server.
  foundling keep-alive <id or name> --cancel     Call off its scheduled revival.
  foundling keep-alive <id or name> --now        Revive it now.
  foundling keep-alive --pause | --resume        Hold back all unattended revivals, or go on.
  foundling keep-alive --daily-cap N             Allow so many unattended revivals in a day.

Reviving spends tokens. It is done by foundling watch, or by an open editor window.

${SOURCE_HELP}

Exit codes:
  0  done
  1  nothing was scheduled, the revival failed, or something cannot be read
  2  usage error, or a named source cannot be read`,
  options: OPTIONS,
  allowPositionals: true,
  run: (values, terminal, positionals) => {
    checkUsage(values, positionals);
    const { project, source, now, cancel } = values;
    const [target] = positionals;
    if (project !== undefined)
      return turn(values, terminal, (fleet) => projectScopes(project, fleet));
    if (source !== undefined) return turnSource(source, values, terminal);
    if (target === undefined) return actOnAll(values, terminal);
    const agentIn = (fleet: Fleet): Agent => findAgent(fleet.agents(), target);
    if (now)
      return withSettledFleet(values, terminal, (fleet) =>
        reviveAgent(fleet, target, {}, terminal),
      );
    if (!cancel) return turn(values, terminal, (fleet) => [agentScope(agentIn(fleet))]);
    return withSettledFleet(values, terminal, (fleet) => callOff(agentIn(fleet), fleet, terminal));
  },
});

function checkUsage(values: Options, positionals: readonly string[]): void {
  const [action, other] = ACTIONS.filter((name) => values[name] !== undefined);
  const subjects = [...positionals, values.project, values.source].filter(
    (one) => one !== undefined,
  );
  if (other) throw new UsageError(`Give --${action ?? ''} or --${other}, not both.`);
  if (subjects.length > 1 || subjects.includes(''))
    throw new UsageError('Name one agent, project or source.');
  if (action === undefined) return;
  if (action === 'off') {
    if (subjects.length === 0)
      throw new UsageError(
        '--off needs an agent, --project or --source. To stop all, use --pause.',
      );
  } else if (action === 'cancel' || action === 'now') {
    if (positionals.length === 0) throw new UsageError(`--${action} needs an agent's id or name.`);
  } else if (subjects.length > 0) {
    throw new UsageError(`--${action} is for everything, and takes no agent, project or source.`);
  }
}

async function actOnAll(values: Options, terminal: Terminal): Promise<number> {
  const { pause, resume, 'daily-cap': cap } = values;
  const choices = new StoredChoices(terminal.machine.env);
  if (pause ?? resume) {
    await choices.setPaused(pause === true);
    return say(pause ? PAUSED : 'Keep Alive is no longer paused.', terminal);
  }
  if (cap === undefined) return withFleet(values, terminal, (fleet) => list(fleet, terminal));
  if (!/^\d+$/.test(cap) || !isDailyCap(Number(cap)))
    throw new UsageError(
      `--daily-cap takes a whole number from 1 to ${LARGEST_DAILY_CAP}, not "${cap}".`,
    );
  await choices.setDailyCap(Number(cap));
  return say(capText(Number(cap)), terminal);
}

async function list(fleet: Fleet, terminal: Terminal): Promise<number> {
  await fleet.settle();
  const state = await new Keeper(fleet).preview();
  if (state.problem !== null) {
    terminal.warn(`foundling: Keep Alive is not working: ${oneLine(state.problem, 2000)}`);
    return EXIT.attention;
  }
  const scopes = [...state.scopes].flatMap(([key, isOn]) => (isOn ? scopeOf(key) : []));
  terminal.print([...keepAliveList(state, fleet), ...unwatchedNote(scopes, fleet)].join('\n'));
  return reportBlindSpots(fleet, terminal);
}

async function callOff(agent: Agent, fleet: Fleet, terminal: Terminal): Promise<number> {
  const keeper = new Keeper(fleet);
  const decision = (await keeper.preview()).decisions.get(agent.key);
  // These two end by themselves, and the revival would then go ahead.
  const isHeldBack = decision?.kind === 'skip' && ['paused', 'daily-cap'].includes(decision.reason);
  if (!isHandled(decision) && !isHeldBack) {
    terminal.warn(`${nameOf(agent)}: ${NOTHING_TO_CANCEL}`);
    return EXIT.attention;
  }
  await keeper.cancel(agent);
  return say(`Cancelled the revival of ${nameOf(agent)}. Keep Alive stays on for it.`, terminal);
}

/** Turns Keep Alive on for the scopes, or off, and says what follows from that. */
function turn(
  values: Options,
  terminal: Terminal,
  scopesIn: (fleet: Fleet) => Scope[],
): Promise<number> {
  return withSettledFleet(values, terminal, async (fleet) => {
    const [keeper, scopes] = [new Keeper(fleet), scopesIn(fleet)];
    for (const scope of scopes) {
      await keeper.keepAlive(scope, !values.off);
      terminal.print(`Keep Alive is ${values.off ? 'off' : 'on'} for ${scopeText(scope, fleet)}.`);
    }
    if (values.off) return EXIT.ok;
    const state = await keeper.preview();
    const next = state.paused ? [PAUSED] : nextSteps(state, fleet);
    const lines = [keepAliveTerms(state.dailyCap), ...next, ...unwatchedNote(scopes, fleet)];
    return say(lines.join('\n'), terminal);
  });
}

/** Reads the place as `--root` or `--iterate` would, so it may also be a folder of sources. */
function turnSource(place: string, values: Options, terminal: Terminal): Promise<number> {
  const named = /^\w+:\/\//.test(place) ? { iterate: [place] } : { root: [place] };
  return turn({ off: values.off, harness: values.harness, ...named }, terminal, (fleet) =>
    fleet.sources().map(({ location }) => ({ kind: 'source', source: location })),
  );
}

/** One scope for each source that has sessions in the project. A server's project goes by its name. */
function projectScopes(folder: string, fleet: Fleet): Scope[] {
  const path = expandPath(folder, fleet.machine.env);
  const names = [folder, path, ifReadable(() => realpathSync(path))];
  const scopes = fleet
    .agents()
    .flatMap(({ source, project }): Scope[] =>
      project !== null && names.includes(project) ? [{ kind: 'project', source, project }] : [],
    );
  if (scopes.length > 0) return [...new Map(scopes.map((one) => [scopeKey(one), one])).values()];
  throw new UsageError(`No session is filed under ${path}. For a litany workspace, use --source.`);
}

function unwatchedNote(scopes: readonly Scope[], { machine }: Fleet): string[] {
  const shared = new SharedState(machine, null);
  shared.reload();
  const watched = shared.standing.deferred;
  const unwatched = new Set(
    scopes.flatMap(({ source }) => (watched.includes(source) ? [] : source)),
  );
  if (unwatched.size === 0) return [];
  return [
    `No foundling watch is running for ${oneLine([...unwatched].join(', '), 1000)}, so only an open editor window revives there. To keep one running, see foundling service.`,
  ];
}

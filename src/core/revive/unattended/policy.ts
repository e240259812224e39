/** The one policy for unattended revivals: send, wait, or skip. It is pure, and reads no clock. */

import {
  isHandled,
  type Decision,
  type GaveUp,
  type SkipReason,
  type WaitReason,
} from '../../model/decision';
import type { Choices } from '../../model/keep-alive';
import { PROOF_TIMEOUT_MS } from '../../model/outcome';
import { DAY_MS } from '../../model/settings';
import { agentKey, isDriven, type Agent } from '../../model/vocabulary';
import { AT_ONCE } from '../batch';
import { providerOf } from '../providers';
import { recipientOf } from '../relay';
import { PATIENCE_MS, filesOf, type Case, type CaseFile } from './case';
import { isInFlight, type Ledger } from './ledger';
import { gaveUpOn, whenDue } from './pacing';
import { ProviderQueue } from './provider-queue';
import { whyRuledOut, whySpared, whySparedByFindings } from './sparing';

/** A try gives up its slot after this long, so that slow models do not hold up every other agent. */
const SLOT_MS = 2 * PROOF_TIMEOUT_MS;
/** A watcher goes first, since it was given the keys and the `PATH` for the night. */
const WATCHERS_LEAD_MS = 15_000;

const SEND: Decision = { kind: 'send' };

/** The agents that share one message. */
export type Group = [CaseFile, ...CaseFile[]];

export interface Rulings {
  /** By the agent's key. */
  decisions: Map<string, Decision>;
  /** The groups to send to now. */
  due: Group[];
}

export function decide(
  cases: readonly Case[],
  ledger: Ledger,
  choices: Choices,
  now: number,
): Rulings {
  const files = filesOf(cases, ledger);
  const decisions = decideEach(files, choices, now);
  const tries = [...ledger.tries.values()];
  const isOut = (key: string): boolean => {
    const { gaveUp, cancelled } = ledger.sightings.get(key) ?? {};
    return Boolean(gaveUp ?? cancelled) || isLeftAlone(decisions.get(key));
  };
  const providers = new ProviderQueue(tries, isOut, now);
  const triedToday = tries.filter(({ at }) => now - at < DAY_MS).length;
  // A killed maker's try keeps its agent until the lease ends, but holds up no other.
  const inSlots = tries.filter(
    (one) => isInFlight(one, now) && one.maker !== null && now - one.at < SLOT_MS,
  ).length;

  const due: Group[] = [];
  const ruleOn = (group: Group, latest: Decision): Decision => {
    const lead = group[0].defersToWatcher ? WATCHERS_LEAD_MS : 0;
    if (now < dueTimeOf(latest) + lead) return latest;
    if (triedToday + due.length >= choices.dailyCap) return skip('daily-cap');
    if (inSlots + due.length >= AT_ONCE) return waitFor('slot');
    if (!mayAskProvider(group, providers, now)) return waitFor('provider');
    due.push(group);
    return SEND;
  };
  for (const { group, latest } of groupsOf(files, decisions)) {
    const decision = ruleOn(group, latest);
    for (const { agent } of group) decisions.set(agent.key, decision);
  }
  return { decisions, due };
}

/** Decides for each agent as if it were the only one to revive. One that may be sent to gets a timed wait. */
export function decideEach(
  files: readonly CaseFile[],
  choices: Choices,
  now: number,
): Map<string, Decision> {
  const children = files.filter(({ root }) => root);
  const decisions = new Map(
    children.map((file) => [file.agent.key, decideOne(file, choices, now)]),
  );
  // A root shares a subagent's cover only while that subagent is to be revived through it.
  const relayed = children.filter(
    ({ agent }) => agent.relay && isHandled(decisions.get(agent.key)),
  );
  for (const file of files.filter(({ root }) => !root)) {
    const subagents = relayed.filter(({ root }) => root?.key === file.agent.key);
    const isNamed = [file, ...subagents].some((one) => one.isNamed);
    if (file.isCovered || subagents.length > 0)
      decisions.set(file.agent.key, decideOne({ ...file, isNamed }, choices, now));
  }
  for (const { agent, root } of children) {
    if (!root || decisions.get(agent.key)?.kind !== 'wait') continue;
    const onRoot = decisions.get(root.key);
    if (isRootSpared(root, onRoot)) decisions.set(agent.key, skip('root-spared'));
    else if (onRoot?.kind === 'wait' && onRoot.reason === 'checking')
      decisions.set(agent.key, onRoot);
  }
  return decisions;
}

/** When a wait ends by the clock. Infinity for any other decision. */
export function dueTimeOf(decision: Decision | undefined): number {
  return (decision?.kind === 'wait' ? decision.until : null) ?? Infinity;
}

function decideOne(file: CaseFile, { paused }: Choices, now: number): Decision {
  const { agent, root, sighting, seenAt, findings, tries } = file;
  if (tries.some((one) => isInFlight(one, now))) return SEND;
  const spared = whySpared(file, now);
  if (spared) return skip(spared);
  if (sighting?.gaveUp) return sighting.gaveUp.decision;
  if (paused) return skip('paused');
  if (!findings || seenAt === null) return waitFor('checking');
  const cautioned = whySparedByFindings(file, findings);
  if (cautioned) return skip(cautioned);
  const heldUpBy = (reason: SkipReason & WaitReason): Decision =>
    now - seenAt < PATIENCE_MS ? waitFor(reason) : skip(reason);
  if (agent.relay && root && isDriven(root)) return heldUpBy('root-at-work');
  const gaveUp: GaveUp | null = gaveUpOn(file, now);
  if (gaveUp) return gaveUp;
  if (findings.leftovers.length > 0) return heldUpBy('tool-running');
  const { at, reason } = whenDue(file, now);
  return { kind: 'wait', reason, until: at };
}

/** A root that is owed only a stopped child's result has nothing against its other children. */
function isRootSpared(root: Agent, decision: Decision | undefined): boolean {
  const reason = whyRuledOut(root);
  return reason === null ? isLeftAlone(decision) : reason !== 'stopped-child';
}

function isLeftAlone(decision: Decision | undefined): boolean {
  return decision?.kind === 'skip' || decision?.kind === 'gave-up';
}

/** Groups the agents that are to be revived by their recipient, each with its longest wait, the first due first. */
function groupsOf(
  files: readonly CaseFile[],
  decisions: ReadonlyMap<string, Decision>,
): { group: Group; latest: Decision }[] {
  const groups = new Map<string, { group: Group; latest: Decision }>();
  for (const file of files) {
    const decision = decisions.get(file.agent.key);
    if (!decision || isLeftAlone(decision)) continue;
    const { source, id } = recipientOf(file.agent);
    const known = groups.get(agentKey(source, id));
    known?.group.push(file);
    if (!known) groups.set(agentKey(source, id), { group: [file], latest: decision });
    else if (dueTimeOf(decision) > dueTimeOf(known.latest)) known.latest = decision;
  }
  return [...groups.values()].sort((a, b) => dueTimeOf(a.latest) - dueTimeOf(b.latest) || 0);
}

function mayAskProvider(group: Group, providers: ProviderQueue, now: number): boolean {
  const troubled = group.find(({ agent }) => agent.failure !== null);
  return (
    !troubled ||
    providers.admit({
      provider: providerOf(troubled.agent),
      keys: group.map(({ agent }) => agent.key),
      troubledUntil: Math.max(troubled.seenAt ?? now, troubled.agent.retryAt ?? 0),
    })
  );
}

function skip(reason: SkipReason): Decision {
  return { kind: 'skip', reason };
}

function waitFor(reason: WaitReason): Decision {
  return { kind: 'wait', reason, until: null };
}

/** How each row looks, as plain data that can be compared with what is on screen. */

import { basename } from 'node:path';
import { onlyWaits } from '../../core/alarms/urgency';
import { isHandled, type Decision } from '../../core/model/decision';
import { alarmsAmong, type Family } from '../../core/model/family';
import { standingOf, type Standing } from '../../core/model/standing';
import { isDriven, type Agent, type State } from '../../core/model/vocabulary';
import type { FleetMirror } from '../../core/monitor/mirror';
import { decisionLabel } from '../../core/wording/decisions';
import { REVIVE_IT } from '../../core/wording/phrases';
import {
  badgeOf,
  childrenNeedYou,
  factOf,
  familySummaryOf,
  nameOf,
  needYou,
  quietNote,
  stepOf,
  type TimeContext,
} from '../../core/wording/sentences';
import { blindSpotOf, problemLabel } from '../../core/wording/sources';
import { countOf, formatNumber, joinParts, oneLine } from '../../core/wording/text';
import { countNeedingYou, coverLabel, needsYou } from './keep-alive';
import { keepAliveTagsOf, tagsOf } from './menus';
import { scopeOfRow, type Row } from './outline';

export interface Appearance {
  label: string;
  description?: string;
  /** What a screen reader says, since it reads neither icon nor badge. */
  ariaLabel: string;
  icon: string;
  iconColour?: string;
  badge?: string;
  /** Tints the label and the badge. */
  colour?: string;
  /** Whether it starts expanded. Absent for a row with no children. */
  open?: boolean;
  /** The words that the manifest's menus match on. */
  tags: string[];
}

const ALARM = 'foundling.alarmForeground';
const WAITING = 'foundling.waitingForeground';
const DRIVEN = 'foundling.drivenForeground';

const STATE_ICONS: Record<State, string> = {
  streaming: 'pulse',
  working: 'play-circle',
  waiting: 'debug-pause',
  resting: 'circle-large-outline',
  stopped: 'stop-circle',
};

/** These tell resting agents apart even where a long name hides the words. */
const RESTING_ICONS: Partial<Record<Standing, string>> = {
  finished: 'check',
  asked: 'comment-discussion',
  'waiting-for-child': 'type-hierarchy-sub',
};

/** The longest name that leaves room for a reason beside it, at the sidebar's default width. */
const SHORT_NAME = 15;

const DECISION_ICONS: Record<Decision['kind'], string> = {
  send: 'sync',
  wait: 'watch',
  skip: 'circle-slash',
  'gave-up': 'error',
};

export function iconOf({ uncertain, state }: Agent): string {
  return uncertain ? 'question' : STATE_ICONS[state];
}

export function appearanceOf(row: Row, time: TimeContext, mirror: FleetMirror): Appearance {
  const scope = scopeOfRow(row);
  if (!scope) return appearanceWith(null, row, time);
  const appearance = appearanceWith(coverLabel(scope, mirror), row, time);
  return { ...appearance, tags: [...appearance.tags, ...keepAliveTagsOf(scope, mirror)] };
}

/** `kept` is what the row says of a choice to keep it alive. */
function appearanceWith(kept: string | null, row: Row, time: TimeContext): Appearance {
  switch (row.kind) {
    case 'source':
      return sourceAppearance(row, kept);
    case 'project': {
      const label = oneLine(basename(row.path)) || 'no folder';
      const alarms = countNeedingYou(row.families);
      const description = joinParts([kept, alarms > 0 && needYou(alarms)]) || undefined;
      return {
        label,
        description,
        ariaLabel: joinParts([label, description]),
        icon: 'folder-opened',
        open: row.hasUnfolded || row.isOpenFolder,
        tags: [],
      };
    }
    case 'old-projects': {
      const label = countOf(row.projects.length, 'older project');
      return { label, ariaLabel: label, icon: 'history', open: false, tags: [] };
    }
    case 'project-banner':
      return { ...plainRow(row.text), icon: 'warning', iconColour: WAITING, colour: WAITING };
    case 'project-detail':
      return { label: '', description: row.text, ariaLabel: row.text, icon: 'blank', tags: [] };
    case 'host':
      return {
        ...plainRow(row.text),
        icon: 'server-process',
        iconColour: DRIVEN,
        tags: ['host', 'page'],
      };
    case 'agent':
      return agentAppearance(row.family, kept, time);
    case 'banner': {
      const colour = attentionColour(row.agent);
      const description = stepOf(row.agent, time) ?? undefined;
      return {
        label: row.text,
        description,
        ariaLabel: `${nameOf(row.agent)}: ${joinParts([row.text, description])}`,
        icon: 'warning',
        iconColour: colour,
        colour,
        tags: tagsOf(row.family),
      };
    }
    case 'detail':
      return {
        label: '',
        description: row.text,
        ariaLabel: row.text,
        icon: 'blank',
        tags: tagsOf(row.family),
      };
    case 'decision': {
      const { agent, family, decision } = row;
      const label = capitalised(decisionLabel(decision, time.now));
      return {
        label,
        ariaLabel: `${nameOf(agent)}: ${label}`,
        icon: DECISION_ICONS[decision.kind],
        iconColour: isHandled(decision) ? DRIVEN : undefined,
        // Its buttons are about the scheduled revival, and a third would hide the countdown.
        tags: ['decision', ...tagsOf(family).filter((tag) => tag !== 'revivable')],
      };
    }
    case 'outage':
      return outageAppearance(row.agents, time);
    case 'problem':
      return { ...plainRow(row.text), icon: 'error', iconColour: ALARM };
    case 'gap':
      return { ...plainRow(row.text), icon: 'eye-closed', iconColour: ALARM };
    case 'note':
      return { ...plainRow(row.text), icon: 'info' };
    case 'fold': {
      const count = row.families.length;
      const label = {
        alarms: countOf(alarmsAmong(row.families), 'older alarm'),
        housekeeping: countOf(count, 'housekeeping agent'),
        older: countOf(count, 'older agent'),
        more: `${formatNumber(count)} more`,
      }[row.of];
      return {
        label,
        ariaLabel: label,
        icon: row.of === 'housekeeping' ? 'tools' : 'history',
        open: false,
        tags: [],
      };
    }
  }
}

function capitalised(text: string): string {
  return text.replace(/^./, (first) => first.toUpperCase());
}

/** The row speaks for the agent that needs the person, and of those for the one that is free last. */
function outageAppearance(agents: readonly Agent[], time: TimeContext): Appearance {
  const needy = agents.filter(needsYou);
  const last = (needy.length > 0 ? needy : agents).reduce((latest, agent) =>
    (agent.retryAt ?? 0) > (latest.retryAt ?? 0) ? agent : latest,
  );
  const label = `${capitalised(factOf(last))}: ${countOf(agents.length, 'agent')}`;
  const step = stepOf(last, time)?.replace(REVIVE_IT, 'revive them');
  const description = step ?? (last.decision && decisionLabel(last.decision, time.now));
  const colour = attentionColour(last);
  return {
    label,
    description,
    ariaLabel: joinParts([label, description]),
    icon: 'warning',
    iconColour: colour,
    colour,
    open: false,
    tags: ['outage'],
  };
}

/** Returns a row that is only a sentence, capitalised unless it starts with a name or a path. */
function plainRow(text: string): Pick<Appearance, 'label' | 'ariaLabel' | 'tags'> {
  const label = oneLine(text).replace(
    /^[a-z]+ (?<!git )/,
    (word) => word.charAt(0).toUpperCase() + word.slice(1),
  );
  return { label, ariaLabel: label, tags: [] };
}

function sourceAppearance(
  { source, families }: Extract<Row, { kind: 'source' }>,
  kept: string | null,
): Appearance {
  const alarms = countNeedingYou(families);
  const label = oneLine(source.label);
  const failed = blindSpotOf(source) !== null;
  const isNamedForHarness = label.toLowerCase().split(' ')[0] === source.harness;
  const empty = families.length === 0 && !failed;
  const description = joinParts([
    [!isNamedForHarness && source.harness, source.demo && 'demo'].filter(Boolean).join(' '),
    problemLabel(source),
    kept,
    alarms > 0 && needYou(alarms),
    failed && source.problem === null && 'partly unseen',
    source.reading ? 'reading…' : empty && 'no agents yet',
  ]);
  return {
    label,
    description,
    ariaLabel: `${label}, ${description}`,
    icon: source.demo ? 'beaker' : source.remote ? 'cloud' : 'repo',
    badge: failed ? '!' : alarms > 0 ? String(Math.min(alarms, 99)) : undefined,
    colour: failed ? ALARM : undefined,
    // Expanded even while empty, since a row that first shows with no children stays collapsed.
    open: true,
    tags: [
      ...(source.demo ? ['demo'] : source.remote ? ['deployment'] : []),
      ...(source.root !== undefined ? ['added'] : []),
    ],
  };
}

function agentAppearance(family: Family, kept: string | null, time: TimeContext): Appearance {
  const { agent, children, alarmsBelow, drivenBelow } = family;
  const needyBelow = countNeedingYou(children);
  const standing = standingOf(family);
  const below =
    needyBelow > 0
      ? childrenNeedYou(needyBelow)
      : standing !== 'waiting-for-child' &&
        drivenBelow > 0 &&
        `${countOf(drivenBelow, 'child', 'children')} working`;
  const hasOwnStatus =
    agent.attention || agent.uncertain || isDriven(agent) || standing === 'asked';
  // Under an alarm, the decision has a row of its own.
  const next = !agent.attention && agent.decision && decisionLabel(agent.decision, time.now);
  const status = [(!below || hasOwnStatus) && familySummaryOf(family, time), below, next];
  // The end of a row is cut off first, and only an alarm matters more than the choice.
  const description = joinParts(agent.attention ? [...status, kept] : [kept, ...status]);
  const colour = agent.attention ? attentionColour(agent) : undefined;
  const state = description.startsWith(agent.state) ? null : agent.state;
  const name = nameOf(agent);
  // An alarm has its reason in the banner below. Any other reason has only this row.
  const hasReason =
    standing === 'working' ? quietNote(agent, time) !== null : standing !== 'finished';
  return {
    label: hasReason && !agent.attention && alarmsBelow === 0 ? oneLine(name, SHORT_NAME) : name,
    description,
    ariaLabel: [name, state, description, needsYou(agent) && 'needs you']
      .filter(Boolean)
      .join(', '),
    icon: (alarmsBelow === 0 ? RESTING_ICONS[standing] : undefined) ?? iconOf(agent),
    iconColour: colour ?? (isDriven(agent) ? DRIVEN : undefined),
    badge: badgeOf(agent),
    colour,
    open: agent.attention || alarmsBelow > 0 ? true : children.length > 0 ? false : undefined,
    tags: tagsOf(family),
  };
}

function attentionColour(agent: Agent): string {
  return onlyWaits(agent) || isHandled(agent.decision) ? WAITING : ALARM;
}

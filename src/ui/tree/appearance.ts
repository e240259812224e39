/** How each row looks, as plain data that can be compared with what is on screen. */

import { basename } from 'node:path';
import { onlyWaits } from '../../core/alarms/incidents';
import { STOP, hasAction } from '../../core/model/actions';
import { isActive, alarmsAmong, type Family } from '../../core/model/family';
import { isDriven, type Agent, type State } from '../../core/model/vocabulary';
import { canResume } from '../../core/revive/eligibility';
import {
  badgeOf,
  childrenNeedYou,
  nameOf,
  needYou,
  summaryOf,
  type TimeContext,
} from '../../core/wording/sentences';
import { problemLabel } from '../../core/wording/sources';
import { countOf, formatNumber, joinParts, oneLine } from '../../core/wording/text';
import type { Row } from './outline';

export interface Appearance {
  label: string;
  description?: string;
  /** For a screen reader, which hears neither icon nor badge. */
  spoken: string;
  icon: string;
  iconColour?: string;
  badge?: string;
  /** Tints the label and the badge. */
  colour?: string;
  /** Absent for a row with nothing under it. */
  open?: boolean;
  /** Words that menus test for. */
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

export function iconOf({ uncertain, state }: Agent): string {
  return uncertain ? 'question' : STATE_ICONS[state];
}

export function appearanceOf(row: Row, time: TimeContext): Appearance {
  switch (row.kind) {
    case 'source':
      return sourceAppearance(row);
    case 'project': {
      const label = oneLine(basename(row.path)) || 'no folder';
      const needy = alarmsAmong(row.families);
      const description = needy > 0 ? needYou(needy) : undefined;
      return {
        label,
        description,
        spoken: joinParts([label, description]),
        icon: 'folder-opened',
        open: row.lively || row.current,
        tags: [],
      };
    }
    case 'project-banner':
      return { ...notice(row.text), icon: 'warning', iconColour: WAITING, colour: WAITING };
    case 'project-detail':
      return { label: '', description: row.text, spoken: row.text, icon: 'blank', tags: [] };
    case 'host':
      return {
        ...notice(row.text),
        icon: 'server-process',
        iconColour: DRIVEN,
        tags: ['host', 'page'],
      };
    case 'agent':
      return agentAppearance(row.family, time);
    case 'banner': {
      const colour = attentionColour(row.agent);
      const spoken = `${nameOf(row.agent)}: ${row.text}`;
      return {
        label: row.text,
        spoken,
        icon: 'warning',
        iconColour: colour,
        colour,
        tags: tagsOf(row.agent),
      };
    }
    case 'detail':
      return {
        label: '',
        description: row.text,
        spoken: row.text,
        icon: 'blank',
        tags: tagsOf(row.agent),
      };
    case 'problem':
      return { ...notice(row.text), icon: 'error', iconColour: ALARM };
    case 'gap':
      return { ...notice(row.text), icon: 'eye-closed', iconColour: ALARM };
    case 'note':
      return { ...notice(row.text), icon: 'info' };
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
        spoken: label,
        icon: row.of === 'housekeeping' ? 'tools' : 'history',
        open: false,
        tags: [],
      };
    }
  }
}

function notice(text: string): Pick<Appearance, 'label' | 'spoken' | 'tags'> {
  const label = oneLine(text).replace(
    /^[a-z]+ (?<!git )/,
    (word) => word.charAt(0).toUpperCase() + word.slice(1),
  );
  return { label, spoken: label, tags: [] };
}

function sourceAppearance({ source, families }: Extract<Row, { kind: 'source' }>): Appearance {
  const needy = alarmsAmong(families);
  const label = oneLine(source.label);
  const failed = source.problem !== null || source.gap !== null;
  const empty = families.length === 0 && !failed;
  const description = joinParts([
    source.demo ? `${source.harness ?? ''} demo` : source.harness,
    problemLabel(source),
    needy > 0 && needYou(needy),
    source.problem === null && source.gap !== null && 'partly unseen',
    source.reading ? 'reading…' : empty && 'no agents yet',
  ]);
  return {
    label,
    description,
    spoken: `${label}, ${description}`,
    icon: source.demo ? 'beaker' : source.remote ? 'cloud' : 'repo',
    badge: failed ? '!' : needy > 0 ? String(Math.min(needy, 99)) : undefined,
    colour: failed ? ALARM : undefined,
    // Even while empty, since a row that first shows with no children stays folded.
    open: true,
    tags: [
      ...(source.demo ? ['demo'] : source.remote ? ['deployment'] : []),
      ...(source.root !== undefined ? ['added'] : []),
    ],
  };
}

function agentAppearance(family: Family, time: TimeContext): Appearance {
  const { agent, children, alarmsBelow, drivenBelow } = family;
  const label = nameOf(agent);
  const below =
    alarmsBelow > 0
      ? childrenNeedYou(alarmsBelow)
      : drivenBelow > 0 && `${countOf(drivenBelow, 'child', 'children')} working`;
  const ownNews = agent.attention || agent.uncertain || isDriven(agent);
  const description = below && !ownNews ? below : joinParts([summaryOf(agent, time), below]);
  const colour = agent.attention ? attentionColour(agent) : undefined;
  const state = description.startsWith(agent.state) ? null : agent.state;
  return {
    label,
    description,
    spoken: [label, state, description, agent.attention && 'needs you'].filter(Boolean).join(', '),
    icon: iconOf(agent),
    iconColour: colour ?? (isDriven(agent) ? DRIVEN : undefined),
    badge: badgeOf(agent),
    colour,
    open: agent.attention || alarmsBelow > 0 ? true : children.length > 0 ? false : undefined,
    tags: tagsOf(agent, isActive(family)),
  };
}

function attentionColour(agent: Agent): string {
  return onlyWaits(agent) ? WAITING : ALARM;
}

/** `active` if it or a descendant is driven. */
export function tagsOf(agent: Agent, active = false): string[] {
  const { orphan, cause, wait, fault, page, worktree, attention, actions } = agent;
  const conditions = {
    // Offered even where a message will not help yet, since it is the step after the remedy.
    revivable:
      cause !== 'conflict' &&
      (orphan !== null || wait?.kind === 'pause' || (cause !== null && !fault?.evenIfDriven)),
    resumable: canResume(agent),
    answerable: wait !== null && page !== null,
    page: page !== null,
    worktree: worktree !== null,
    needy: attention,
    stoppable: active && hasAction(agent, STOP),
  };
  return [
    'agent',
    ...actions.map(({ id }) => id),
    ...Object.entries(conditions).flatMap(([tag, holds]) => (holds ? tag : [])),
  ];
}

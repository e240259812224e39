/** How each row looks, as plain data that can be compared with what is on screen. */

import { basename } from 'node:path';
import { onlyWaits } from '../../core/alarms/urgency';
import { alarmsAmong, type Family } from '../../core/model/family';
import { isDriven, type Agent, type State } from '../../core/model/vocabulary';
import {
  badgeOf,
  childrenNeedYou,
  nameOf,
  needYou,
  summaryOf,
  type TimeContext,
} from '../../core/wording/sentences';
import { blindSpotOf, problemLabel } from '../../core/wording/sources';
import { countOf, formatNumber, joinParts, oneLine } from '../../core/wording/text';
import { tagsOf } from './menus';
import type { Row } from './outline';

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

export function iconOf({ uncertain, state }: Agent): string {
  return uncertain ? 'question' : STATE_ICONS[state];
}

export function appearanceOf(row: Row, time: TimeContext): Appearance {
  switch (row.kind) {
    case 'source':
      return sourceAppearance(row);
    case 'project': {
      const label = oneLine(basename(row.path)) || 'no folder';
      const alarms = alarmsAmong(row.families);
      const description = alarms > 0 ? needYou(alarms) : undefined;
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
      return agentAppearance(row.family, time);
    case 'banner': {
      const colour = attentionColour(row.agent);
      const ariaLabel = `${nameOf(row.agent)}: ${row.text}`;
      return {
        label: row.text,
        ariaLabel,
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

/** Returns a row that is only a sentence, capitalised unless it starts with a name or a path. */
function plainRow(text: string): Pick<Appearance, 'label' | 'ariaLabel' | 'tags'> {
  const label = oneLine(text).replace(
    /^[a-z]+ (?<!git )/,
    (word) => word.charAt(0).toUpperCase() + word.slice(1),
  );
  return { label, ariaLabel: label, tags: [] };
}

function sourceAppearance({ source, families }: Extract<Row, { kind: 'source' }>): Appearance {
  const alarms = alarmsAmong(families);
  const label = oneLine(source.label);
  const failed = blindSpotOf(source) !== null;
  const isNamedForHarness = label.toLowerCase().split(' ')[0] === source.harness;
  const empty = families.length === 0 && !failed;
  const description = joinParts([
    source.demo ? `${source.harness ?? ''} demo` : !isNamedForHarness && source.harness,
    problemLabel(source),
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

function agentAppearance(family: Family, time: TimeContext): Appearance {
  const { agent, children, alarmsBelow, drivenBelow } = family;
  const label = nameOf(agent);
  const below =
    alarmsBelow > 0
      ? childrenNeedYou(alarmsBelow)
      : drivenBelow > 0 && `${countOf(drivenBelow, 'child', 'children')} working`;
  const hasOwnStatus = agent.attention || agent.uncertain || isDriven(agent);
  const description = below && !hasOwnStatus ? below : joinParts([summaryOf(agent, time), below]);
  const colour = agent.attention ? attentionColour(agent) : undefined;
  const state = description.startsWith(agent.state) ? null : agent.state;
  return {
    label,
    description,
    ariaLabel: [label, state, description, agent.attention && 'needs you']
      .filter(Boolean)
      .join(', '),
    icon: iconOf(agent),
    iconColour: colour ?? (isDriven(agent) ? DRIVEN : undefined),
    badge: badgeOf(agent),
    colour,
    open: agent.attention || alarmsBelow > 0 ? true : children.length > 0 ? false : undefined,
    tags: tagsOf(family),
  };
}

function attentionColour(agent: Agent): string {
  return onlyWaits(agent) ? WAITING : ALARM;
}

/** The two actions that show what a session's model calls were sent. */

import type { Action, ActionResult, Page } from '../../core/model/actions';
import { Refusal } from '../../core/model/harness';
import { countOf, formatTime, joinParts, oneLine } from '../../core/wording/text';
import type { LogFile } from '../kit/format';
import { rebuildRequest, requestHistory, type RequestStep } from './requests';

export const SHOW_REQUEST: Action = { id: 'request', title: 'Show Request…', readOnly: true };

export const REQUEST_ACTIONS: readonly Action[] = [
  { id: 'request-history', title: 'Show Request History', readOnly: true },
  SHOW_REQUEST,
];

const UNEXPLAINED = 'no header explains it';

/** Lists the request headers, newest first, and then compares the chosen one with the one before. */
export async function showRequestHistory(
  file: LogFile,
  name: string,
  choice?: number,
): Promise<ActionResult> {
  const { snapshots, steps } = await requestHistory(file);
  if (snapshots.length === 0)
    throw new Refusal(`The record of ${oneLine(name)} holds no request header.`);
  if (choice === undefined) {
    const unexplained = steps.filter(({ explained }) => !explained).length;
    const options = snapshots.map(({ reason, time, changes }, index) => ({
      value: index,
      label: `${index + 1}. ${reason}`,
      description: formatTime(time),
      detail: changes.join(' · ') || 'nothing changed',
    }));
    return {
      kind: 'choose',
      title: `Request history of ${oneLine(name)}`,
      hint: joinParts([
        'Pick one to compare with the one before',
        unexplained > 0 && `no header explains ${countOf(unexplained, 'step')}`,
      ]),
      options: options.reverse(),
    };
  }
  const shortName = oneLine(name, 40);
  const pageOf = (index: number): Page => ({
    title: `${shortName} header ${index + 1}.md`,
    text: snapshots[index]?.text ?? '',
  });
  if (choice === 0) return { kind: 'page', page: pageOf(0) };
  return {
    kind: 'diff',
    title: `${shortName}: header ${choice} ↔ ${choice + 1}`,
    before: pageOf(choice - 1),
    after: pageOf(choice),
  };
}

/** Lists the model calls, newest first, and then shows the JSON that the chosen one sent. */
export async function showRequest(
  file: LogFile,
  name: string,
  choice?: number,
): Promise<ActionResult> {
  const { steps } = await requestHistory(file);
  if (steps.length === 0) throw new Refusal(`${oneLine(name)} has made no model call.`);
  const step = choice === undefined ? undefined : steps[choice];
  if (choice === undefined || !step) {
    const options = steps.map((one, index) => ({
      value: index,
      label: labelOf(one),
      description: joinParts([formatTime(one.time), !one.explained && UNEXPLAINED]),
    }));
    return { kind: 'choose', title: `Requests of ${oneLine(name)}`, options: options.reverse() };
  }
  const body = await rebuildRequest(file, choice);
  if (body === null) throw new Refusal(`${labelOf(step)} cannot be rebuilt: ${UNEXPLAINED}.`);
  const title = `${oneLine(name, 40)} ${labelOf(step).toLowerCase()}.json`;
  return { kind: 'page', page: { title, text: `${JSON.stringify(JSON.parse(body), null, 2)}\n` } };
}

function labelOf({ turn, step, retry }: RequestStep): string {
  return `Turn ${turn}, step ${step}${retry > 0 ? `, retry ${retry}` : ''}`;
}

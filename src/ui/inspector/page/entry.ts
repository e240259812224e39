import type { Block, Entry } from '../../../core/model/inspection';
import type { Heading } from '../protocol';
import { element } from './dom';
import { renderMarkdown } from './markdown';

export type Result = Extract<Block, { kind: 'result' }>;

export interface Pairing {
  /** The result of each call, keyed by the call. */
  results: ReadonlyMap<Block, Result>;
  unanswered: Heading['unanswered'];
}

function fold(
  className: string,
  summary: (Node | string | false)[],
  ...body: (Node | false)[]
): HTMLDetailsElement {
  return element('details', className, element('summary', '', ...summary), ...body);
}

function renderBlock(block: Block, { results, unanswered }: Pairing): HTMLElement {
  switch (block.kind) {
    case 'text':
      return renderMarkdown(block.text);
    case 'thinking':
      return fold('thinking', ['Thinking'], renderMarkdown(block.text));
    case 'result':
      return fold('call', ['Result of an earlier call'], element('pre', '', block.text));
    case 'call': {
      const result = results.get(block);
      const isUnanswered = !result && unanswered.ids.includes(block.id);
      const status = isUnanswered ? unanswered.label : result?.failed && 'failed';
      const summary = [
        element('span', 'tool', block.tool),
        !!status && element('span', 'status', status),
        element('span', 'gist', block.gist),
      ];
      const call = fold(
        isUnanswered ? 'call unanswered' : 'call',
        summary,
        element('pre', '', block.text),
        !!result && element('pre', 'result', result.text),
      );
      call.dataset.call = block.id;
      call.open = isUnanswered;
      return call;
    }
  }
}

export function renderEntry(
  { kind, from, time, blocks }: Entry,
  pairing: Pairing,
  note = '',
): HTMLElement {
  const body = blocks.map((block) => renderBlock(block, pairing));
  if (kind === 'gap')
    return element('article', 'gap', body.length > 0 ? fold('', [from], ...body) : from);
  if (kind === 'context')
    return element('article', 'context', fold('', [`Context: ${from}`], ...body));
  const when =
    time === null
      ? ''
      : new Date(time).toLocaleString(undefined, { dateStyle: 'short', timeStyle: 'medium' });
  const byline = element(
    'h3',
    '',
    from,
    note !== '' && element('span', 'status', note),
    element('time', '', when),
  );
  return element('article', kind, kind !== 'result' && byline, ...body);
}

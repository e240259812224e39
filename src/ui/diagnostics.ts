import type { LogView } from '../core/harness';
import type { FleetMirror } from '../core/mirror';
import { joinParts } from '../core/sentences';
import { plain } from '../core/text';

export function diagnosticsPage({ searched, sources }: FleetMirror): LogView {
  const section = (title: string, lines: readonly string[]): string =>
    [title, ...(lines.length > 0 ? lines : ['none']).map((line) => `  ${line}`)].join('\n');
  const text = [
    section('Places searched', searched),
    section(
      'Sources found',
      sources.map(
        ({ location, harness, problem, note }) =>
          `${location}  ${joinParts([harness, problem, note])}`,
      ),
    ),
  ].join('\n\n');
  return { kind: 'page', title: 'Foundling Diagnostics', text: plain(`${text}\n`), line: 0 };
}

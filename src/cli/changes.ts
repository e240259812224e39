import { readChanges } from '../core/history/changes';
import type { Changes } from '../core/model/changes';
import {
  ONLY_EDIT_CALLS,
  describeDiff,
  describeEdits,
  noChanges,
  visiblePath,
} from '../core/wording/changes';
import { serialise } from '../core/wording/json';
import { nameOf } from '../core/wording/sentences';
import { oneLine } from '../core/wording/text';
import { allHarnesses } from '../harnesses';
import { defineCommand, say } from './command';
import { SOURCE_HELP, SOURCE_OPTIONS, reportBlindSpots, settingsOf, withFleet } from './sources';
import { findAgent, onlyTarget } from './target';
import { EXIT } from './terminal';

export const changesCommand = defineCommand({
  summary: 'List the files that an agent changed.',
  help: `Usage: foundling changes <id or name> [--json]

For litany these are the files that differ since its fork. For the other harnesses they are
the files that its edit calls named.

Options:
  --json            Print the list as JSON.

${SOURCE_HELP}

Exit codes:
  0  listed, even if there are none
  2  usage error, or its record or a named source cannot be read`,
  options: { ...SOURCE_OPTIONS, json: { type: 'boolean' } },
  allowPositionals: true,
  run: (values, terminal, positionals) => {
    const target = onlyTarget('changes', positionals);
    return withFleet(values, terminal, async (fleet) => {
      await fleet.readAll();
      if (reportBlindSpots(fleet, terminal) === EXIT.error) return EXIT.error;
      const agent = findAgent(fleet.agents(), target);
      const { machine } = fleet;
      const { remotes } = settingsOf(values, machine);
      const changes = await readChanges(
        agent,
        { withTexts: false },
        allHarnesses(machine),
        remotes,
      );
      const { source, id } = agent;
      if (values.json) return say(serialise({ source, id, ...changes }, 2), terminal);
      const isEmpty = changes.files.length === 0;
      terminal.print(isEmpty ? noChanges(nameOf(agent), changes) : linesOf(changes).join('\n'));
      for (const note of changes.notes) terminal.warn(oneLine(note, 1000));
      if (changes.kind === 'edits' && !isEmpty) terminal.warn(ONLY_EDIT_CALLS);
      return EXIT.ok;
    });
  },
});

function linesOf(changes: Changes): string[] {
  const line = (path: string, facts: string): string => `${visiblePath(path)}  (${facts})`;
  return changes.kind === 'diff'
    ? changes.files.map((file) => line(file.path, describeDiff(file)))
    : changes.files.map((file) => line(file.path, describeEdits(file)));
}

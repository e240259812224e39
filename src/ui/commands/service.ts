/** Shows what `foundling service` prints for this window's sources. Nothing is installed. */

import { cp } from 'node:fs/promises';
import { join } from 'node:path';
import type { ExtensionContext } from 'vscode';
import { version } from '../../../package.json';
import type { SourceStatus } from '../../core/model/vocabulary';
import { oneLine } from '../../core/wording/text';
import { run } from '../../system/programs';
import { readSettings } from '../configuration';
import type { Documents } from '../documents';
import { requireTrust } from './prompts';

const TIMEOUT_MS = 60_000;
const PREFACE = `# A service runs foundling watch while the editor is closed, and follows your Keep Alive choices.
# It watches the sources that this window shows now. Leave out every --root and --iterate to have
# it look in the default places instead, or add --revive to keep all that it watches alive.
# It gets no webhook, token, or setting for programs and their environment from this editor.
# It runs a copy of this version of Foundling, so repeat these steps to move it to a later one.
# It runs on the Node of this editor. If an update moves that, as on a remote host or with snap,
# repeat them too, or install the foundling command with npm and run foundling service.`;

/** Returns the path of a copy of the command line, since an update removes the extension's own folder. */
export async function copyCommandLine(context: ExtensionContext): Promise<string> {
  const folder = join(context.globalStorageUri.fsPath, 'command', version);
  await cp(context.asAbsolutePath('dist'), folder, { recursive: true });
  return join(folder, 'cli.js');
}

export async function showService(
  copyCli: () => Promise<string>,
  sources: readonly SourceStatus[],
  documents: Documents,
): Promise<void> {
  if (!requireTrust()) return;
  const { code, stdout, stderr } = await run(
    process.execPath,
    [await copyCli(), 'service', ...optionsFor(sources)],
    // Inside desktop VS Code, the only Node there is to count on is Electron.
    { env: { ...process.env, ELECTRON_RUN_AS_NODE: '1' }, timeoutMs: TIMEOUT_MS },
  );
  if (code !== 0) throw new Error(oneLine(stderr, 1000) || 'foundling service failed.');
  await documents.show({
    kind: 'page',
    title: 'Foundling Service',
    text: [PREFACE, stderr.trim(), '# This is the file that those steps save:', stdout].join(
      '\n\n',
    ),
    line: 0,
  });
}

function optionsFor(sources: readonly SourceStatus[]): string[] {
  const { harnesses } = readSettings(null, []);
  // One that is unreadable now would keep the service from starting.
  const places = sources
    .filter(({ demo, remote, problem }) => !demo && (remote || problem === null))
    .map(({ remote, root, location }) =>
      remote ? `--iterate=${location}` : `--root=${root ?? location}`,
    );
  return [...harnesses.map((name) => `--harness=${name}`), ...new Set(places)];
}

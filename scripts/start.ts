import { randomBytes } from 'node:crypto';
import { resolve } from 'node:path';
import { startCodeServer } from './editor/code-server';
import { findDesktop, startDesktop } from './editor/desktop';
import type { DesktopEditor } from './editor/desktop-editor';
import { untilInterrupted } from './editor/interrupt';
import type { ProcessGroup } from './editor/process-group';
import { Profile } from './editor/profile';
import { run } from './editor/programs';

const DEMO = { vsix: resolve('foundling.vsix'), env: { FOUNDLING_DEMO: '1' } };

const NO_DEMO_ON_WINDOWS = `The demo needs Linux or macOS, so run npm start in WSL. To use Foundling on Windows itself:

  npm run package
  code --install-extension foundling.vsix`;

async function main(): Promise<void> {
  if (process.platform === 'win32') {
    console.error(NO_DEMO_ON_WINDOWS);
    process.exitCode = 1;
    return;
  }
  console.log('Packaging the extension…');
  await run(['npm', 'run', 'package']);
  const desktop = process.env.FOUNDLING_CODE_SERVER ? undefined : await findDesktop();

  const interrupted = untilInterrupted();
  const profile = new Profile();
  let editor: DesktopEditor | ProcessGroup | undefined;
  try {
    editor = desktop ? await openDesktop(desktop, profile) : await openServer(profile);
    await Promise.race([interrupted, editor.ended]);
    const failed = editor.failed;
    await editor.stop();
    if (failed) throw new Error(`The editor ended with an error:\n${editor.output}`);
  } finally {
    if (editor?.running) console.warn(`VS Code may still be open, so ${profile.root} was kept.`);
    else await profile.removeWithDemo();
  }
}

async function openDesktop(cli: string, profile: Profile): Promise<DesktopEditor> {
  const editor = await startDesktop(cli, profile, DEMO);
  console.log('Opening the demo in VS Code. Close its window or press Ctrl-C to end it.');
  return editor;
}

async function openServer(profile: Profile): Promise<ProcessGroup> {
  const password = randomBytes(12).toString('hex');
  const server = await startCodeServer(profile, { ...DEMO, password });
  console.log(`
The demo is ready. Open it in a browser, and press Ctrl-C here to end it.

  Address:  ${server.urlFor(profile.folder).href}
  Password: ${password}
`);
  return server.group;
}

main().catch((error: unknown) => {
  console.error(error);
  process.exitCode = 1;
});

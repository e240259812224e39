import { homedir } from 'node:os';
import { join } from 'node:path';
import {
  downloadAndUnzipVSCode,
  resolveCliPathFromVSCodeExecutablePath,
} from '@vscode/test-electron';
import { cacheFolder } from './cache';
import { DesktopEditor } from './desktop-editor';
import { ProcessGroup } from './process-group';
import type { Profile } from './profile';
import { findProgram, run, type Command } from './programs';

const USUAL_EDITORS = [
  'code',
  'code-insiders',
  'codium',
  '/Applications/Visual Studio Code.app/Contents/Resources/app/bin/code',
];

/** The command line of a desktop VS Code that can open a window here, if there is one or it downloads. */
export async function findDesktop(): Promise<string | undefined> {
  if (!hasDisplay()) return undefined;
  const installed = findProgram(USUAL_EDITORS);
  // In a remote terminal, `code` is a relay to the person's own window and ignores our profile.
  if (installed && !/\/remote-cli\/|^\/mnt\/[a-z]\//.test(installed)) return installed;
  try {
    const executable = await downloadAndUnzipVSCode({ cachePath: join(cacheFolder(), 'desktop') });
    return resolveCliPathFromVSCodeExecutablePath(executable);
  } catch (error) {
    console.warn(`Could not download VS Code: ${String(error)}`);
    return undefined;
  }
}

export async function startDesktop(
  cli: string,
  profile: Profile,
  { vsix, env: extra }: { vsix: string; env: NodeJS.ProcessEnv },
): Promise<DesktopEditor> {
  const env = profile.environment({ ...displayAccess(), ...extra });
  // Chromium's sandbox refuses root, and an unpacked download lacks its setuid helper.
  const sandbox = process.getuid?.() === 0 || cli.startsWith(cacheFolder()) ? ['--no-sandbox'] : [];
  const command: Command = [cli, ...profile.args, ...sandbox];
  await run([...command, '--install-extension', vsix], { env });
  const launcher = new ProcessGroup(
    [
      ...command,
      // Keeps the launcher running, and printing the editor's errors, until the window closes.
      '--verbose',
      '--disable-workspace-trust',
      // The scratch home has no keychain, and the system would ask about that.
      '--use-inmemory-secretstorage',
      profile.folder,
    ],
    env,
  );
  return new DesktopEditor(launcher, profile.data);
}

function hasDisplay(): boolean {
  const { DISPLAY, WAYLAND_DISPLAY, SSH_CONNECTION } = process.env;
  return process.platform === 'darwin' ? !SSH_CONNECTION : !!DISPLAY || !!WAYLAND_DISPLAY;
}

/** The variables that a window needs to reach the display from a scratch home. */
function displayAccess(): NodeJS.ProcessEnv {
  const { XAUTHORITY = join(homedir(), '.Xauthority'), XDG_RUNTIME_DIR } = process.env;
  return { XAUTHORITY, XDG_RUNTIME_DIR, DONT_PROMPT_WSL_INSTALL: '1' };
}

// Builds the package when npm installs or packs it. A global install from git comes here without
// the build tools, so this is plain JavaScript and fetches them first.
import { execSync } from 'node:child_process';
import { existsSync } from 'node:fs';

// Through the shell, because on Windows npm is a .cmd file, which cannot be spawned.
const npm = (args) => execSync(`npm ${args}`, { stdio: 'inherit' });

if (!existsSync('node_modules/tsx'))
  npm('ci --global=false --prefix . --include=dev --ignore-scripts');
npm('run build');

import { readFileSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buildSync, type Metafile } from 'esbuild';
import { escapeCharacter } from '../src/core/wording/text';
import { buildIdOf } from './build-id';
import { LIBRARIES, lazyLibraries, oneEditorNamespace } from './libraries';

rmSync('dist', { recursive: true, force: true });

const FOR_NODE = {
  outdir: 'dist',
  bundle: true,
  platform: 'node',
  format: 'cjs',
  target: 'node20',
  // A bundle's text stays in memory. Names are kept and lines are short, for stack traces.
  minifyWhitespace: true,
  minifySyntax: true,
  lineLimit: 200,
  metafile: true,
  logLevel: 'warning',
} as const;

const libraries = buildSync({ ...FOR_NODE, entryPoints: LIBRARIES });
const { alias, external } = lazyLibraries();

const programs = buildSync({
  ...FOR_NODE,
  entryPoints: {
    extension: 'src/extension.ts',
    worker: 'src/worker/main.ts',
    history: 'src/worker/history/main.ts',
    cli: 'src/cli/main.ts',
    'read-ahead': 'src/harnesses/litany/read-ahead-thread.ts',
    'stand-in-litany': 'src/demo/litany/main.ts',
    'stand-in-dsh': 'src/demo/dsh/main.ts',
    'stand-in-iterate': 'src/demo/iterate/main.ts',
  },
  external: ['vscode', ...external],
  alias: { ...alias, ...oneEditorNamespace() },
  // `require` spares a thread the start of Node's loader for ES modules.
  supported: { 'dynamic-import': false },
  define: { 'process.env.FOUNDLING_BUILD': JSON.stringify(buildIdOf('.')) },
});

// One wide character makes V8 hold a whole bundle at two bytes a character. esbuild escapes those
// in strings, but not those in regular expressions, where an escape means the same.
for (const bundle of Object.keys(programs.metafile.outputs))
  writeFileSync(bundle, readFileSync(bundle, 'utf8').replace(/[\u0100-\uffff]/g, escapeCharacter));

const page = buildSync({
  entryPoints: { inspector: 'src/ui/inspector/page/main.ts', report: 'src/ui/report/page/main.ts' },
  outdir: 'dist',
  bundle: true,
  minify: true,
  target: 'chrome130',
  metafile: true,
  logLevel: 'warning',
});

writeFileSync(
  'dist/THIRD-PARTY-NOTICES.txt',
  licencesOf({
    ...programs.metafile.inputs,
    ...libraries.metafile.inputs,
    ...page.metafile.inputs,
  }),
);

/** The licences of the bundled libraries, which must be shipped with their code. */
function licencesOf(inputs: Metafile['inputs']): string {
  const packages = new Set(
    Object.keys(inputs).flatMap(
      (path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? [],
    ),
  );
  return [...packages]
    .sort()
    .map((folder) => {
      const licence = readdirSync(folder).find((name) => /^licen[cs]e/i.test(name));
      if (!licence) throw new Error(`${folder} is bundled but has no licence file.`);
      const name = folder.replace(/^.*node_modules\//, '');
      return `${name}\n\n${readFileSync(join(folder, licence), 'utf8').trim()}\n`;
    })
    .join('\n----------------------------------------\n\n');
}

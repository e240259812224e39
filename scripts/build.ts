import { readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buildSync, type Metafile } from 'esbuild';

const { metafile } = buildSync({
  entryPoints: {
    extension: 'src/extension.ts',
    worker: 'src/worker/main.ts',
    cli: 'src/cli/main.ts',
    'stand-in-litany': 'src/demo/litany/main.ts',
    'stand-in-dsh': 'src/demo/dsh/main.ts',
    'stand-in-iterate': 'src/demo/iterate/main.ts',
  },
  outdir: 'dist',
  bundle: true,
  platform: 'node',
  format: 'cjs',
  target: 'node20',
  external: ['vscode'],
  metafile: true,
  logLevel: 'warning',
});

writeFileSync('dist/THIRD-PARTY-NOTICES.txt', notices(metafile));

/** Bundling copies libraries into ours, and their licences ask to travel with them. */
function notices({ inputs }: Metafile): string {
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

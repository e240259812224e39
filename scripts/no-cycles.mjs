/** An ESLint rule against import cycles. Unlike the usual plugin's, it counts `import type` too. */

import { existsSync, readFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import ts from 'typescript';

/** @type {Map<string, string[]>} The files that each file imports. */
const importsByFile = new Map();

/** @type {(file: string, specifier: string) => string | undefined} */
function resolve(file, specifier) {
  if (!specifier.startsWith('.')) return undefined;
  const path = join(dirname(file), specifier);
  return [`${path}.ts`, join(path, 'index.ts')].find((candidate) => existsSync(candidate));
}

/** @type {(file: string) => string[]} */
function importsOf(file) {
  if (!importsByFile.has(file)) {
    const { importedFiles } = ts.preProcessFile(readFileSync(file, 'utf8'));
    importsByFile.set(
      file,
      importedFiles.flatMap(({ fileName }) => resolve(file, fileName) ?? []),
    );
  }
  return importsByFile.get(file);
}

/** @type {(from: string, to: string) => string[] | undefined} The shortest chain of imports. */
function chainBetween(from, to) {
  const chains = new Map([[from, [from]]]);
  for (const [file, chain] of chains)
    for (const next of importsOf(file)) if (!chains.has(next)) chains.set(next, [...chain, next]);
  return chains.get(to);
}

/** @type {import('eslint').Rule.RuleModule} */
export const noCycles = {
  meta: { type: 'problem' },
  create: ({ filename, cwd, report }) => {
    importsByFile.delete(filename);
    return {
      'ImportDeclaration, ImportExpression, ExportNamedDeclaration, ExportAllDeclaration': (
        node,
      ) => {
        const imported = resolve(filename, node.source?.value ?? '');
        const chain = imported && chainBetween(imported, filename);
        if (!chain) return;
        const names = [filename, ...chain].map((file) => relative(cwd, file));
        report({ node, message: `Import cycle: ${names.join(' → ')}` });
      },
    };
  },
};

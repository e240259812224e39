/** The large libraries. Each is a bundle of its own, which a thread loads only when it first uses it. */

import { mkdirSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { resolve } from 'node:path';

/** Each library's package, by the name of its bundle. */
export const LIBRARIES = {
  acp: '@agentclientprotocol/sdk',
  capnweb: 'capnweb',
  chokidar: 'chokidar',
  prices: '@pydantic/genai-prices',
  ws: 'ws',
  yaml: 'yaml',
  zstd: 'zstddec/stream',
};

const FACADES = '.cache/facades';

/**
 * Returns the esbuild options that replace each library with a facade. A facade has the same
 * exports, as getters that load the library's bundle, so the source keeps its plain imports.
 */
export function lazyLibraries(): { alias: Record<string, string>; external: string[] } {
  mkdirSync(FACADES, { recursive: true });
  const load = createRequire(resolve('package.json'));
  const alias: Record<string, string> = {};
  for (const [bundle, library] of Object.entries(LIBRARIES)) {
    const getters = Object.keys(load(`./dist/${bundle}.js`) as object).map(
      (name) => `get ${name}() { return require('./${bundle}.js').${name}; }`,
    );
    alias[library] = `./${FACADES}/${bundle}.cjs`;
    writeFileSync(alias[library], `module.exports = { ${getters.join(', ')} };\n`);
  }
  return { alias, external: Object.keys(LIBRARIES).map((bundle) => `./${bundle}.js`) };
}

/**
 * Returns the esbuild aliases that have all modules share one `vscode` namespace. esbuild otherwise
 * copies it, property by property, for each module that imports it.
 */
export function oneEditorNamespace(): Record<string, string> {
  const facade = `./${FACADES}/vscode.mjs`;
  mkdirSync(FACADES, { recursive: true });
  writeFileSync(facade, "export * from 'editor-api';\n");
  return { vscode: facade, 'editor-api': 'vscode' };
}

import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import ts from 'typescript-eslint';
import { noCycles } from './scripts/no-cycles.mjs';

const HARNESSES = readdirSync(join(import.meta.dirname, 'src/harnesses')).filter(
  (name) => !name.endsWith('.ts') && name !== 'kit',
);

/** The folders of core. Each may import only those before it. */
const CORE = ['model', 'wording', 'monitor', 'alarms', 'history', 'revive'];
const FRONT_ENDS = ['vscode', 'ui', 'cli', 'worker', 'demo'];
const ABOVE_HARNESSES = [...FRONT_ENDS, 'core/monitor', 'core/alarms', 'core/revive'];

/** Forbids imports from `src/<folder>` against the flow of data: harness → core → ui or cli. */
function layer(folder, forbidden) {
  const patterns = forbidden.map((name) => ({
    regex: name === 'vscode' ? '^vscode$' : `^\\.\\./(.*/)?${name}(/|$)`,
    message: `src/${folder} must not import ${name}.`,
  }));
  return {
    files: [`src/${folder}/**`],
    rules: { 'no-restricted-imports': ['error', { patterns }] },
  };
}

export default defineConfig(
  { ignores: ['dist', '.cache'] },
  js.configs.recommended,
  ts.configs.strict,
  {
    files: ['src/**/*.ts', 'scripts/**/*.ts'],
    extends: [ts.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/no-confusing-void-expression': ['error', { ignoreArrowShorthand: true }],
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
      '@typescript-eslint/switch-exhaustiveness-check': [
        'error',
        { considerDefaultExhaustiveForUnions: true },
      ],
    },
  },
  {
    files: ['**/*.ts'],
    plugins: { local: { rules: { 'no-cycles': noCycles } } },
    rules: { 'local/no-cycles': 'error' },
  },
  {
    files: ['test/**'],
    rules: {
      '@typescript-eslint/no-explicit-any': 'off',
      '@typescript-eslint/no-non-null-assertion': 'off',
    },
  },
  layer('system', [...FRONT_ENDS, 'core', 'harnesses']),
  ...CORE.map((name, index) =>
    layer(`core/${name}`, [...FRONT_ENDS, 'harnesses', ...CORE.slice(index + 1)]),
  ),
  ...['kit', ...HARNESSES].map((name) =>
    layer(`harnesses/${name}`, [
      ...ABOVE_HARNESSES,
      ...HARNESSES.filter((other) => other !== name),
    ]),
  ),
  layer('worker', ['vscode', 'ui', 'cli', 'demo']),
  layer('cli', ['vscode', 'ui', 'worker/main', 'demo']),
  layer('demo', ['vscode', 'ui', 'cli', 'worker', 'harnesses']),
  layer('ui', ['cli', 'harnesses']),
);

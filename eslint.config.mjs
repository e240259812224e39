import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import ts from 'typescript-eslint';

const HARNESSES = readdirSync(join(import.meta.dirname, 'src/harnesses')).filter(
  (name) => !name.endsWith('.ts') && name !== 'kit',
);

/** Data flows harness → core → ui or cli, so each folder names what it may not import. */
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

const FACES = ['vscode', 'ui', 'cli', 'worker', 'demo'];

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
    files: ['test/**'],
    rules: {
      '@typescript-eslint/no-explicit-any': 'off',
      '@typescript-eslint/no-non-null-assertion': 'off',
    },
  },
  layer('system', [...FACES, 'core', 'harnesses']),
  layer('core', [...FACES, 'harnesses']),
  layer('harnesses/kit', [...FACES, ...HARNESSES]),
  ...HARNESSES.map((name) =>
    layer(`harnesses/${name}`, [...FACES, ...HARNESSES.filter((other) => other !== name)]),
  ),
  layer('worker', ['vscode', 'ui', 'cli', 'demo']),
  layer('cli', ['vscode', 'ui', 'worker', 'demo']),
  layer('demo', ['vscode', 'ui', 'cli', 'worker', 'harnesses']),
  layer('ui', ['cli', 'harnesses']),
);

import { defineConfig } from 'vitest/config';

const TIMEOUTS = {
  testTimeout: 60_000,
  hookTimeout: 60_000,
  expect: { poll: { timeout: 30_000 } },
};

export default defineConfig({
  test: {
    globalSetup: ['test/support/bundle.ts'],
    projects: [
      {
        test: {
          ...TIMEOUTS,
          name: 'unit',
          include: ['test/unit/**/*.test.ts'],
          // Files share a worker's modules, because loading them anew costs more than most tests.
          isolate: false,
          restoreMocks: true,
          // Most of a test's time is spent waiting for other processes.
          maxWorkers: 8,
          sequence: { groupOrder: 1 },
        },
      },
      {
        test: {
          ...TIMEOUTS,
          name: 'stress',
          include: ['test/stress/**/*.test.ts'],
          fileParallelism: false,
          sequence: { groupOrder: 2 },
        },
      },
      {
        test: {
          ...TIMEOUTS,
          name: 'real',
          include: ['test/real/**/*.test.ts'],
          globalSetup: [
            'test/support/install-dsh.ts',
            'test/support/install-claude.ts',
            'test/support/install-codex.ts',
          ],
          sequence: { groupOrder: 3 },
        },
      },
      {
        test: {
          name: 'editor',
          include: ['test/editor/**/*.test.ts'],
          globalSetup: [
            'test/editor/support/install.ts',
            'test/support/install-dsh.ts',
            'test/support/install-claude.ts',
            'test/support/install-codex.ts',
          ],
          setupFiles: ['test/editor/support/hooks.ts'],
          // An editor and its browser keep two cores busy.
          fileParallelism: false,
          sequence: { groupOrder: 4 },
          testTimeout: 240_000,
          hookTimeout: 240_000,
          expect: { poll: { timeout: 40_000, interval: 100 } },
        },
      },
    ],
  },
});

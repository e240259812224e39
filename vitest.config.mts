import { defineConfig } from 'vitest/config';

const TIMEOUTS = {
  testTimeout: 60_000,
  hookTimeout: 60_000,
  expect: { poll: { timeout: 30_000 } },
};

export default defineConfig({
  test: {
    projects: [
      { test: { name: 'unit', include: ['test/unit/**/*.test.ts'], ...TIMEOUTS } },
      { test: { name: 'stress', include: ['test/stress/**/*.test.ts'], ...TIMEOUTS } },
      {
        test: {
          name: 'real',
          include: ['test/real/**/*.test.ts'],
          globalSetup: ['test/support/install-dsh.ts'],
          ...TIMEOUTS,
        },
      },
      {
        test: {
          name: 'editor',
          include: ['test/editor/**/*.test.ts'],
          globalSetup: ['test/editor/support/install.ts', 'test/support/install-dsh.ts'],
          setupFiles: ['test/editor/support/hooks.ts'],
          // An editor and its browser keep two cores busy.
          fileParallelism: false,
          testTimeout: 240_000,
          hookTimeout: 240_000,
          expect: { poll: { timeout: 40_000, interval: 100 } },
        },
      },
    ],
  },
});

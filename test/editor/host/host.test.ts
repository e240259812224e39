import { test } from 'vitest';
import { runHostSuite } from './run-suite';

test('the extension activates and registers the commands of its manifest', () =>
  runHostSuite('manifest.ts'));

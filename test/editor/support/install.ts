import { findBrowser } from '../../../scripts/editor/find-browser';
import { findCodeServer } from '../../../scripts/editor/find-code-server';

/** Runs before any test, so that no test's timeout has to cover a download. */
export async function setup(): Promise<void> {
  await findCodeServer();
  await findBrowser();
}

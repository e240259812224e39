/** The demo's own litany engine, with every pause of its scripts cut to a quarter. */

import timers from 'node:timers/promises';

const { setTimeout: sleep } = timers;
timers.setTimeout = (delay = 1, ...rest) => sleep(delay / 4, ...rest);

void import('../../../src/demo/litany/main');

/** Importing this cuts every pause of a stand-in program to a quarter. */

import timers from 'node:timers/promises';

const { setTimeout: sleep } = timers;
timers.setTimeout = (delay = 1, ...rest) => sleep(delay / 4, ...rest);

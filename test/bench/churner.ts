/** Keeps all five harnesses in motion, at a constant size, until its input ends. */

import { setTimeout as sleep } from 'node:timers/promises';
import { SimulatedDeployment } from '../support/stand-ins/iterate/server';
import { Turnover } from '../support/turnover';

const KEPT = 30;

async function churn(folder: string) {
  const server = await SimulatedDeployment.start('A', 'token', Date.now);
  const turnover = new Turnover(folder, server, KEPT);
  console.log(server.address);
  for (;;) await turnover.turn(() => sleep(1000));
}

process.stdin.on('end', () => process.exit(0)).resume();
void churn(process.argv[2]);

/** `await-orphans ROOT COUNT`: keeps a fleet open until it has that many orphans, then prints its health. */

import { openFleet } from './open-fleet';

const [root, count] = process.argv.slice(2);
const { fleet, close } = openFleet(process.cwd(), { roots: [root] });
const timer = setInterval(() => {
  const problems = fleet.sources().flatMap(({ problem }) => problem ?? []);
  const orphans = fleet.agents().filter(({ orphan }) => orphan !== null);
  if (problems.length === 0 && orphans.length < Number(count)) return;
  const health = fleet.sources().map(({ location }) => fleet.source(location).poller.health());
  console.log([...new Set([...problems, ...health])].join('\n'));
  clearInterval(timer);
  close();
}, 100);

import { dirname } from 'node:path';
import { shellWord } from '../../core/wording/text';
import type { Job, ServiceManager } from './job';

/**
 * The steps that install a job, as a shell script. `reprint` is the command that prints the job's
 * file again, and `secrets` are the variables that the job is known to need.
 */
export function instructions(
  manager: ServiceManager,
  job: Job,
  reprint: string,
  secrets: readonly string[],
): string {
  const [path, file] = [manager.pathOf(job), shellWord(job.secretsFile)];
  return [
    '',
    '# Nothing has been installed. To install it, make a file that only you can read:',
    `mkdir -p ${shellWord(dirname(job.secretsFile))} ${shellWord(dirname(path))}`,
    `(umask 077 && touch ${file}) && chmod 600 ${file}`,
    '',
    "# The service gets no secret from your shell. Put a line NAME='value' in that file for",
    '# each key or proxy that your agents read from the environment, such as ANTHROPIC_API_KEY.',
    ...(secrets.length > 0 ? ['# These were left out above, and need a line too:'] : []),
    ...secrets.map((name) => `#   ${name}='...'`),
    '',
    '# Then save the service and start it:',
    `${reprint} > ${shellWord(path)}`,
    ...manager.enable(job),
    '',
    `# To follow its output: ${manager.follow(job)}`,
  ].join('\n');
}

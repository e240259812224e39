/** What a service manager is asked to run. Every path is absolute, and nothing in it is secret. */
export interface Job {
  /** The program and its arguments. */
  command: readonly string[];
  env: Readonly<Record<string, string>>;
  /** Holds further variables, as `NAME='value'` lines. */
  secretsFile: string;
  home: string;
  configHome: string;
}

export interface ServiceManager {
  /** The text of the file that describes the job. */
  describe(job: Job): string;
  /** Where that file belongs. */
  pathOf(job: Job): string;
  /** Shell commands that start the job now, and at each later boot or login. */
  enable(job: Job): string[];
  /** A shell command that follows the job's output. */
  follow(job: Job): string;
}

import { Refusal, type Launch } from '../../core/model/harness';
import { expandPath } from '../../system/paths';
import { findPrograms, isExecutable, searchPath } from '../../system/programs';

/** The copy of a program that the person chose, or else every copy on PATH and in `alsoIn`. */
export function locateProgram(
  name: string,
  { executables, env }: Launch,
  alsoIn: readonly string[] = [],
): string[] {
  const directories = searchPath(env, alsoIn);
  const chosen = executables[name]?.trim();
  if (!chosen) return findPrograms(name, directories);
  const found = /[\\/]/.test(chosen)
    ? [expandPath(chosen, env)].filter(isExecutable)
    : findPrograms(chosen, directories);
  if (found.length === 0)
    throw new Refusal(
      `foundling.executables.${name} names ${chosen}, which is not an executable file.`,
      { missingProgram: true },
    );
  return found;
}

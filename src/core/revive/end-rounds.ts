import { isCleared, type ToolEnding } from '../model/outcome';
import { isProven, type LeftoverProcess } from '../model/vocabulary';
import { describeEnding, endNewcomersQuestion } from '../wording/leftovers';

/** A tool that outruns this many rounds starts processes faster than they can be named. */
const MAX_ROUNDS = 5;

/** How a front end runs `endTool`, and asks the person. */
interface Ender {
  end(confirmed: readonly LeftoverProcess[]): Promise<ToolEnding>;
  confirm(question: string, lines: readonly string[]): Promise<boolean>;
}

/** Ends the `confirmed` processes. Any that they started meanwhile are confirmed in their turn. */
export async function endInRounds(
  confirmed: readonly LeftoverProcess[],
  ender: Ender,
): Promise<ToolEnding> {
  let ending = await ender.end(confirmed.filter(isProven));
  for (let round = 1; round < MAX_ROUNDS; round++) {
    const { fates, newcomers } = ending;
    // Whatever survived would only start more.
    if (newcomers.length === 0 || !isCleared({ fates, newcomers: [] })) break;
    const question = endNewcomersQuestion(newcomers.length);
    if (!(await ender.confirm(question, describeEnding(newcomers)))) break;
    const next = await ender.end(newcomers);
    ending = { ...next, fates: [...fates, ...next.fates] };
  }
  return ending;
}

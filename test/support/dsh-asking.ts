/** Steps for the script of `realDsh` that make the real dsh wait for a person. */

/** Asks "Postgres or SQLite?", with those two options. */
export const ASK_DATABASE = {
  tool: 'ask_user_question',
  input: {
    questions: [
      {
        id: 'database',
        question: 'Postgres or SQLite?',
        options: [
          { label: 'Postgres (Recommended)', description: 'Needs a server.' },
          { label: 'SQLite', description: 'One file, one writer.' },
        ],
      },
    ],
  },
};

/** Asks that, then a question of multiple choice, then one with no options. */
export const ASK_THREE = {
  tool: 'ask_user_question',
  input: {
    questions: [
      ...ASK_DATABASE.input.questions,
      {
        id: 'checks',
        header: 'Checks',
        question: 'Which should run?',
        multi_select: true,
        options: [{ label: 'Lint' }, { label: 'Types' }, { label: 'Tests' }],
      },
      { id: 'name', question: 'What is it called?' },
    ],
  },
};

/** Asks to run a command outside the sandbox, which needs approval. */
export function askToRun(command: string) {
  return {
    tool: 'bash',
    input: {
      command,
      description: 'Run it',
      sandbox_permissions: 'danger-full-access',
      justification: 'It writes outside the project.',
    },
  };
}

/** The newest tool result that the model was sent, from the `requests` of `realDsh`. */
export function newestResult(requests: string[]): string | undefined {
  const { messages } = JSON.parse(requests.at(-1)!);
  return messages.findLast(({ role }: { role: string }) => role === 'tool')?.content;
}

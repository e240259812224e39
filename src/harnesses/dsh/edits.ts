import { asCount, asObject, asString, type JsonObject } from '../../system/json';
import type { Edits } from '../kit/edits';
import { callsOf, eventOf, inputOf, messageOf, resultsOf } from './events';

/** Returns a reader of one session's rows. */
export function createEditReader(): (row: JsonObject, edits: Edits) => void {
  let seedLength: number | null = null;
  return (row, edits) => {
    seedLength ??= asCount(row.seedLength) ?? 0;
    const event = eventOf(row);
    const { type, data, seq, surface } = event;
    // The calls that a fork inherits are its origin's.
    if (seq !== null && seq < seedLength) return;
    if (type === 'session/end-seed' && data.inherited === true) edits.clear();
    if (type === 'assistant/message' && surface === 'append')
      for (const call of callsOf(messageOf(event)))
        edits.called(call.id, [pathOf(call.name, inputOf(call))]);
    if (type === 'tool/result')
      for (const { id, failed } of resultsOf(messageOf(event))) edits.answered(id, failed);
    // A call that a script made, recorded once it has finished.
    if (type === 'tool/code-dispatch') {
      const id = asString(data.subCallId) ?? '';
      edits.called(id, [pathOf(data.name, data.arguments)]);
      edits.answered(id, data.isError === true);
    }
  };
}

function pathOf(tool: unknown, input: unknown): unknown {
  const { file_path: filePath, path, command } = asObject(input);
  if (tool === 'write' || tool === 'edit') return filePath;
  return tool === 'str_replace_editor' && command !== 'view' ? path : null;
}

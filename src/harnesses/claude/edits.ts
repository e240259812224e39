import { asObject, asString, type JsonObject } from '../../system/json';
import type { Edits } from '../kit/edits';
import { blocksOf } from './rows';

const EDIT_TOOL = /^(Write|Edit|MultiEdit|NotebookEdit)$/;

export function takeEdits(row: JsonObject, edits: Edits): void {
  edits.folder = asString(row.cwd) ?? edits.folder;
  for (const block of blocksOf(row)) {
    const input = asObject(block.input);
    if (block.type === 'tool_use' && EDIT_TOOL.test(asString(block.name) ?? ''))
      edits.called(asString(block.id) ?? '', [input.file_path ?? input.notebook_path]);
    if (block.type === 'tool_result')
      edits.answered(asString(block.tool_use_id) ?? '', block.is_error === true);
  }
}

import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';

type Answer = { text: string } | { tool: string; input: object } | { status: number };

/** The answer to each prompt. A prompt that holds none of the keys, and any tool result, gets "Done." */
export type Script = Record<string, Answer>;

/** Serves Anthropic's Messages API on loopback. `requests` has the calls that offered tools. */
export async function startClaudeModel(script: Script) {
  const requests: any[] = [];
  const server = createServer(async (request, response) => {
    const body = JSON.parse((await text(request).catch(() => '')) || '{}');
    if (!body.messages || request.url!.includes('count_tokens'))
      return sendJson(response, 200, { input_tokens: 100 });
    if (!body.tools?.length) return stream(response, body, { text: 'Scripted task' });
    requests.push(body);
    const answer = answerTo(body.messages, script);
    if (!('status' in answer)) return stream(response, body, answer);
    const error = { type: 'rate_limit_error', message: 'Rate limit reached' };
    sendJson(response, answer.status, { type: 'error', error });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    requests,
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    close: () => void server.close().closeAllConnections(),
  };
}

/** Goes by the last text that names a key, since a failed call leaves its prompt in the next request. */
function answerTo(messages: any[], script: Script): Answer {
  const texts: string[] = messages
    .slice(messages.findLastIndex(({ role }) => role === 'assistant') + 1)
    .flatMap(({ content }) => (typeof content === 'string' ? [{ text: content }] : content))
    .flatMap((block) => block.text ?? []);
  const keys = texts.flatMap((one) => Object.keys(script).filter((key) => one.includes(key)));
  return script[keys.at(-1)!] ?? { text: 'Done.' };
}

function sendJson(response: ServerResponse, status: number, body: object) {
  response.writeHead(status, { 'content-type': 'application/json', 'x-should-retry': 'false' });
  response.end(JSON.stringify(body));
}

function stream(response: ServerResponse, { model }: any, answer: any) {
  const id = randomUUID().replaceAll('-', '');
  const usage = { input_tokens: 50_000, output_tokens: 10 };
  const [block, delta] = answer.tool
    ? [
        { type: 'tool_use', id: `toolu_${id}`, name: answer.tool, input: {} },
        { type: 'input_json_delta', partial_json: JSON.stringify(answer.input) },
      ]
    : [
        { type: 'text', text: '' },
        { type: 'text_delta', text: answer.text },
      ];
  const message = {
    id: `msg_${id}`,
    type: 'message',
    role: 'assistant',
    model,
    content: [],
    usage,
  };
  const events = [
    { type: 'message_start', message },
    { type: 'content_block_start', index: 0, content_block: block },
    { type: 'content_block_delta', index: 0, delta },
    { type: 'content_block_stop', index: 0 },
    { type: 'message_delta', delta: { stop_reason: answer.tool ? 'tool_use' : 'end_turn' }, usage },
    { type: 'message_stop' },
  ];
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  response.end(
    events.map((one) => `event: ${one.type}\ndata: ${JSON.stringify(one)}\n\n`).join(''),
  );
}

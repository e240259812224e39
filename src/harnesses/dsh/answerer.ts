/** Answers approvals and questions through the web host that drives the session. */

import type { Answer, Question, Reply, WholeCall } from '../../core/model/answer';
import { Refusal, type AnswerRoute, type Answerer } from '../../core/model/harness';
import type { Wait } from '../../core/model/vocabulary';
import { errorMessage } from '../../system/errors';
import { asArray, asObject, asString, type JsonObject } from '../../system/json';
import type { Catalogue } from '../kit/catalogue';
import { readPage, type RowPage } from '../kit/pages';
import { callsOf, eventsOf, inputOf, messageOf } from './events';
import type { SessionFold } from './fold';
import type { DshSession } from './format';
import { Declined } from './host-api';
import { findRequest, respond, type HostRequest } from './host-requests';
import type { DshLiveness } from './liveness';

export class DshAnswerer implements Answerer {
  constructor(
    private readonly catalogue: Catalogue<SessionFold>,
    private readonly liveness: DshLiveness,
  ) {}

  async route(id: string, wait: Wait): Promise<AnswerRoute | null> {
    const address = this.liveness.hostRunning(id)?.address;
    if (address === undefined) return null;
    const session = this.catalogue.require(id);
    const call = wait.call && readCall(session, wait.call.id);
    const onPage = (why: string): AnswerRoute => ({
      call,
      form: { kind: 'elsewhere', advice: `${why}. Answer it on the host's page.` },
    });
    if (!call) return onPage('Its log does not have the call, so Foundling cannot show it');
    const [approvalId] = session.fold.approvals.keys();
    const isThisWait = (payload: JsonObject): boolean =>
      payload.sessionId === id &&
      (wait.kind === 'approval'
        ? payload.type === 'approval/requested' && payload.approvalId === approvalId
        : payload.type === 'question/requested');
    let request: HostRequest;
    try {
      request = await findRequest(address, isThisWait);
    } catch (error) {
      return onPage(`The dsh host at ${address} cannot be asked: ${errorMessage(error)}`);
    }
    const asked = asArray(request.payload.questions).map(asObject);
    return {
      call,
      requestId: request.rpcId,
      form:
        wait.kind === 'approval'
          ? { kind: 'approval' }
          : { kind: 'questions', questions: asked.map(questionOf) },
      give: (answer) =>
        respond(address, request.rpcId, responseTo(request.payload, answer)).catch(
          (error: unknown) => {
            const declined = error instanceof Declined;
            throw new Refusal(
              `The dsh host at ${address} ${declined ? 'did not take' : 'may not have taken'} the answer: ${errorMessage(error)}.`,
              { queued: !declined && 'unknown' },
            );
          },
        ),
    };
  }
}

/** Reads the newest call with this id from the log, since the fold keeps only its start. */
function readCall(session: DshSession, id: string): WholeCall | null {
  for (let before: number | null = Infinity; before !== null;) {
    const { rows, older }: RowPage = readPage(session, before);
    const call = [...eventsOf(rows)]
      .filter(({ type }) => type === 'assistant/message')
      .flatMap((event) => callsOf(messageOf(event)))
      .findLast((candidate) => candidate.id === id);
    if (call) return { id, tool: call.name, input: inputOf(call) };
    before = older;
  }
  return null;
}

function questionOf({ header, question, detail, options, multiSelect }: JsonObject): Question {
  return {
    text: [asString(header), asString(question)].filter(Boolean).join(': '),
    detail: asString(detail),
    options: asArray(options)
      .map(asObject)
      .map(({ label, description }) => ({
        label: asString(label) ?? '',
        description: asString(description),
      })),
    multiple: multiSelect === true,
  };
}

function responseTo({ sessionId, approvalId, questions }: JsonObject, answer: Answer): object {
  if (answer.kind !== 'replies') {
    const outcome = answer.kind === 'allow' ? 'allowed-once' : 'rejected';
    return { sessionId, approvalId, outcome };
  }
  const answers = answer.replies.map((reply, index) =>
    replyTo(asObject(asArray(questions)[index]), reply),
  );
  return { sessionId, answer: { answers } };
}

/** The host takes options by their labels, and refuses a repeated label or blank text. */
function replyTo(question: JsonObject, { chosen, text }: Reply): object {
  const { options } = questionOf(question);
  const selected = [...new Set(chosen.map((index) => options[index]?.label))];
  return { id: question.id, selected, custom: text.trim() || undefined };
}

/** The one table of provider errors. `docs/provider-errors.md` explains its order. */

import type { Failure } from './vocabulary';

/** What is known of a failed call. Text is in lower case, with `_` as a space and no backticks. */
export interface Evidence {
  words: string;
  /** As recorded, or else as the message gives it. */
  status: number | null;
  label: string;
  /** How long the provider said to wait. */
  waitMs: number | null;
}

type Condition = (evidence: Evidence) => boolean;

/** A kind, and the conditions that must all hold for it. */
type Row = readonly [Failure | 'refused', ...Condition[]];

/** The longest wait that still counts as a throttle, rather than a spent allowance. */
const LONGEST_THROTTLE_MS = 3_600_000;

const mentionsLimit = says(/limit|quota|exceed|exhaust|too many|budget|限|额度/);
const mentionsQuota = says(/quota|resource.{0,10}exhausted/);
const isClientError = not(either(status(408, 429), isServerError));

/** The first row that fits decides. A call that fits none is `other`. */
export const FAILURE_TABLE: readonly Row[] = [
  // 1. Messages that read like one kind and are another.

  // Claude Code
  ['rate-limit', says(/not your usage limit/)],
  // Kimi sends this with 402.
  ['outage', says(/unable to verify your membership/)],
  // OpenAI and Groq: one request is larger than a whole minute's allowance, so waiting cannot help.
  ['overfull', says(/request too large/), asksForMoreThanTheLimit],
  // Gemini, for a model that has no free tier
  ['credit', mentionsQuota, says(/\blimit: 0\b/)],
  // Gemini names every quota that was passed, and the daily one outlasts the others.
  ['usage-limit', says(/"quotaid": ?"[a-z]*perday/)],
  // The model's own output was malformed, and the next sample may not be.
  [
    'other',
    says(
      /tool use failed|failed to call a function|tool call validation failed|malformed function call|error parsing tool call|model produced invalid/,
    ),
  ],

  // 2. Limits, by how long they last. Throttles come first: they also advertise billing and shorter prompts.

  ['usage-limit', either(status(429), mentionsLimit), waitsOver(LONGEST_THROTTLE_MS)],
  [
    'rate-limit',
    mentionsLimit,
    says(/per[ -]?(min|sec)|\/ ?min\b|\b([io]?tpm|rpm|rps|qps|qpm)\b|每分钟|每秒/),
  ],
  // OpenRouter and LiteLLM: a cap that the person set on a key
  ['credit', says(/key limit exceeded|budget (has been |is )?exceeded|exceeded.{0,10}budget/)],
  [
    'usage-limit',
    says(
      /usage ?limit|(hit|reached) your (\S+ ){0,2}(?<!rate |spend |spending |credit |context |token |concurrency )limit/,
      /(session|weekly|\d[ -]hour|opus|sonnet|plan) (limit|quota)|out of extra usage/,
      /exhausted your capacity|quota will (be )?(reset|refresh)|limit will reset/,
      /(hour|week|month) allocated quota/,
      /使用上限|限额将[在于]|(今日|当日|每日|每周|每月|本周|本月).{0,12}(限额|上限|额度|用完)/,
    ),
  ],
  [
    'usage-limit',
    either(status(429), mentionsLimit),
    says(/per[ -]?(day|week|month)|\b(daily|weekly|monthly|tpd|rpd)\b/),
    not(says(/credits or|spend(ing)? (limit|cap)/)),
  ],
  // Google and Alibaba throttle in the very words that OpenAI uses for an empty balance.
  [
    'rate-limit',
    mentionsQuota,
    says(
      /google|gemini|vertex|resource.{0,10}exhausted|aliyun|alibabacloud|allocated quota|allocationquota/,
    ),
    not(says(/free (allocated )?quota|free tier of|prepay|spend(ing)? cap|billing account/)),
  ],
  ['rate-limit', mentionsQuota, waitsOver(0)],

  // 3. Words that name the trouble, whatever the status and label say.

  [
    'credit',
    says(
      /credit balance|insufficient.{0,12}(quota|balance|credit|fund)|(balance|credits?|funds) (is |are |has been |have been )?(insufficient|exhausted|depleted|too low|not enough)/,
      /(out of|no|not enough|more|enough|any|all available) (remaining )?(credits?|funds|balance)\b|can only afford|out of budget/,
      /exceeded (your )?current (token )?quota|check your (plan and billing|account balance)|(spend|spending|credit|billing hard) (limit|cap)/,
      /payment (is )?required|arrear|overdue|good standing|unpaid|past due|\brecharge\b|\btop[ -]up\b/,
      /billing (error|not active|(is |has been )?(disabled|not enabled)|to be enabled)|enable billing|extra usage is required/,
      /free (allocated )?quota|free tier of.{0,30}exhausted|(plan|subscription|package|trial) (has )?(expired|ended)/,
      /余额不足|余额已用|欠费|请充值|额度(不足|已用|用尽)|套餐已(到|过)期|无可用资源包/,
    ),
  ],
  [
    'overfull',
    says(
      /context ?(length|window|size|limit)|(max|maximum|model's|available) context|context (overflow|is full)/,
      /(prompt|input|conversation|request|message)s? (is |was |are )?too (long|large|big)|(payload|entity|body) (is )?too large/,
      /(input|prompt) (token count|tokens?|length).{0,40}(exceed|longer than|too long)|exceeds the maximum number of tokens|exceeded model token limit/,
      /maximum (prompt|input|model|sequence) length|max (model|seq) len|range of input length|reduce the length of the (messages|prompt|input)/,
      /total message size.{0,20}exceeds|tokens.{0,30}exceed max message tokens|inputs tokens \+ max new tokens/,
      /(prompt|输入|上下文).{0,12}(超长|过长|超过|超出)|超(过|出).{0,12}(上下文|最大长度)/,
    ),
    not(says(/rate limit (reached|exceeded)|too many requests|throttl/)),
  ],
  [
    'declined',
    says(
      /content[ -]?(management |filtering |usage |moderation )?(policy|filter)|usage polic|responsibleaipolicy|(was|been|is) flagged|requires moderation/,
      /(inappropriate|sensitive|unsafe|prohibited|harmful) (or sensitive )?(content|information)|data ?inspection ?failed|content exists risk|considered high risk|new sensitive/,
      /safety (system|filter|reasons|check|settings|polic)|(reason|due to)["': ]{1,5}(safety|recitation|refusal|blocklist|sensitive)|guardrail intervened|violates usage guidelines|refused to (respond|complete)/,
      /敏感(内容|信息|词)|内容(违规|审核|不合规)/,
    ),
  ],
  [
    'model',
    isClientError,
    says(
      /(model|deployment|engine)\b.{0,100}(not ?found|does ?n(o|')t exist|not exist|no longer (available|supported)|decommissioned|deprecated|retired|end of (its )?life)/,
      /(unknown|invalid|unsupported|no such|not a valid) model|model (id|identifier|name) is invalid|not found error.{0,30}model:|^model: \S+$/,
      /model\b.{0,80}(is not|isn't|not) (supported|available|enabled|allowed|a chat|multimodal)|not (supported|available) (with|by|for|on|in) (this|the|that) model|no (allowed providers|endpoints found)/,
      /(does not|doesn't) support|(not|n't) have access to (the |this )?model|on-demand throughput|issue with the selected model/,
      /tool choice requires --enable|requires --jinja|maximum allowed number of output tokens|model (only supports?|supports at most)/,
      /模型不存在|模型.{0,12}(不支持|已下线)|暂未开放.{0,40}权限/,
    ),
    not(says(/temporar|try again|(media|mime|image) (type|format)/)),
  ],
  // Ollama and llama.cpp send these with 500.
  [
    'model',
    says(
      /requires more system memory|unknown model architecture|requires --jinja|image input is not supported|does not support tools|model not found/,
    ),
  ],
  [
    'history',
    says(
      /tool use.{0,40}without tool result|unexpected tool use id|tool use.{0,20}must be unique|tool use concurrency|expected toolresult|number of toolresult/,
      /must be followed by tool|must be a response to a prec|no tool (output|call) found|tool ?call ?id.{0,60}(not found|invalid|must be|duplicate)|duplicate (tool|item)|tool (call )?result.{0,50}(not found|does not follow)/,
      /function (call|response) (turn|parts)|number of function calls and responses|thought ?signature|(invalid|missing) signature in thinking|thinking.{0,60}(cannot be modified|must be passed back)|reasoning content.{0,40}(missing|passed back)|missing reasoning content/,
      /without its required|item with id.{0,90}not found|encrypted content|roles must alternate|expected last role|unexpected role|successive (user|assistant)/,
      /content blocks must|(low|high|lone|leading) surrogate|could not process (image|pdf)|unable to process input image|image.{0,40}(exceeds?|too large|does not match|not valid)|(invalid|unsupported) (base64 )?image|too (many images|much media)|pdf (pages|specified)/,
    ),
  ],
  // A complaint that points into the transcript, such as `messages.3.content` or `input[12].name`
  [
    'history',
    isClientError,
    says(/\b(messages|contents|input)(\.\d+|\[\d+\])|(message|messages) at (position|index) \d/),
  ],
  [
    'outage',
    says(
      /\be(conn(reset|refused|aborted)|timedout|notfound|ai again|(host|net)unreach|pipe)\b|fetch failed|socket hang up/,
      /connection (refused|reset)|overloaded|(over|at|no|insufficient) capacity|capacity exceeded|访问量过大|负载/,
    ),
  ],
  [
    'refused',
    says(
      /(invalid|incorrect|missing|no|wrong|expired|bad|malformed) (or \w+ )?(x-)?(api[ -]?key|credentials?|(access|bearer|auth|api|refresh) token|authentication|authorization)/,
      /(api[ -]?key|credentials?|(access|security|refresh|oauth|auth|bearer) token)\b.{0,40}(invalid|not valid|expired|revoked|leaked|missing|not found|not set|disabled|blocked|incorrect)/,
      /authentication (fail|error)|unauthenticated|invalid grant|not logged in|run \/login|login fail/,
      /(account|organization|project).{0,30}(disabled|deactivated|suspended|locked|banned)|(location|country|territory) (is )?not supported|unsupported countr/,
      /(身份验证|鉴权|认证)失败|令牌.{0,6}(过期|无效)|无效的令牌|账[户号].{0,10}(锁定|不存在|封禁)/,
    ),
  ],
  [
    'rate-limit',
    says(
      /rate[ -]?limit|too many (concurrent )?(requests|connections)|throttl|slow down|concurren(cy|t request)|too (quickly|frequent)/,
      /并发|频率|频繁|限流|流量限制|速率/,
    ),
  ],

  // 4. The status, and labels that say more than a status does.

  ['credit', either(status(402), label('quota', 'billing error'))],
  ['usage-limit', label('usage limit exceeded', 'usage limit reached')],
  ['overfull', either(status(413), label('context window exceeded'))],
  [
    'model',
    label('unknown model', 'no adapter', 'unsupported reasoning effort', 'unsupported option'),
  ],
  ['history', label('unsupported content', 'invalid replay state')],
  ['refused', either(status(401, 403), label('missing credential', 'invalid credential'))],
  ['rate-limit', status(429)],
  ['outage', either(status(408, 498, 499), isServerError)],

  // 5. Labels that a harness guessed from the status or the words.

  ['refused', label('auth', 'authentication failed', 'unauthorized')],
  ['rate-limit', label('rate limit', 'rate limit exceeded')],
  [
    'outage',
    label(
      'transport',
      'timeout',
      'server',
      'stream closed',
      'empty response',
      'malformed response',
      'llm stream idle timeout',
      'server error',
      'internal server error',
      'server overloaded',
      'http connection failed',
      'response stream disconnected',
      'response stream connection failed',
    ),
  ],

  // 6. Loose words, which count only where nothing above has spoken.

  ['rate-limit', says(/too many tokens.{0,20}wait|resource.{0,10}exhausted/)],
  ['overfull', says(/too many (input )?tokens|token limit|tokens? exceeds?/)],
  ['usage-limit', says(/quota (exceeded|exhausted|reached)/)],
  [
    'outage',
    says(
      /timed? ?out|deadline|unavailable|(internal|server|service|upstream|api) ?error|bad gateway|high (demand|load|traffic)|\bbusy\b|temporar|try again later|loading model/,
      /network|connection|socket|\bdns\b|\btls\b|certificate|error sending request|terminated|other side closed|premature|\beof\b|broken pipe|stream.{0,20}(ended|closed|disconnected|interrupted|error)/,
      /网络|超时|繁忙|内部错误|稍后[再重]试/,
    ),
  ],
  [
    'refused',
    says(
      /unauthori[sz]ed|not authori[sz]ed|forbidden|(permission|access) ?(denied|error)|credential|authenticat|api[ -]?key|无权/,
    ),
  ],
];

function says(...patterns: RegExp[]): Condition {
  return ({ words }) => patterns.some((pattern) => pattern.test(words));
}

function status(...statuses: number[]): Condition {
  return (evidence) => evidence.status !== null && statuses.includes(evidence.status);
}

function label(...labels: string[]): Condition {
  return (evidence) => labels.includes(evidence.label);
}

function waitsOver(ms: number): Condition {
  return ({ waitMs }) => waitMs !== null && waitMs > ms;
}

function either(...conditions: Condition[]): Condition {
  return (evidence) => conditions.some((met) => met(evidence));
}

function not(condition: Condition): Condition {
  return (evidence) => !condition(evidence);
}

function isServerError(evidence: Evidence): boolean {
  return evidence.status !== null && evidence.status >= 500;
}

function asksForMoreThanTheLimit({ words, waitMs }: Evidence): boolean {
  const [, limit, requested] = /limit:? (\d+), requested:? (\d+)/.exec(words) ?? [];
  return waitMs === null && Number(requested) > Number(limit);
}

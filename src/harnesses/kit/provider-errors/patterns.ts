/**
 * The wordings that the table of provider errors looks for. They are matched against text in lower
 * case, with `_` as a space and no backticks. Every gap has a bound, as in `.{0,40}`.
 */

export const THROTTLE = [
  /rate[ -]?limit/,
  /too many (concurrent )?(requests|connections)/,
  /throttl/,
  /too (quickly|frequent|fast)/,
  /频率|频繁|限流|流量限制|速率/,
];

/** A limit that clears within minutes. */
export const SHORT_PERIOD = [
  /\bper[ -]?(min|sec)|per(minute|second)|\/ ?min(ute)?\b/,
  /\b([io]?tpm|rpm|rps|tps|qps|qpm)\b/,
  /concurren(cy|t)/,
  /slow down|shortly|this minute|(in|wait) a (moment|minute|(little )?while|few (seconds|moments))/,
  /每分钟|每秒|并发/,
];

export const PER_LONG_PERIOD = [
  /(?<![$€]\d{1,4} ?)(\bper[ -]?|\/ ?)(day|week|month)\b/,
  /\b(tpd|rpd)\b/,
];

export const PERIODIC = [
  /\b(daily|weekly|monthly)\b.{0,30}(limit|quota|allo[cw]|cap\b|usage|budget)/,
  /for (today|this (week|month))|billing (cycle|period)/,
];

export const PLAN_SPENT = [
  /usage ?limit/,
  /(hit|reached) your (\S+ ){0,2}(?<!(rate|requests?|spend|spending|credit|context|token) )limit/,
  /(session|weekly|\d[ -]hour|opus|sonnet|plan|subscription) (limit|quota)/,
  /out of extra usage|allowance (is |has been )?(spent|used up|exhausted)/,
  /(hour|week|month) allocated quota/,
  /(使用|用量)上限|限额将[在于]/,
  /(今日|当日|每日|每周|每月|本周|本月).{0,12}(限额|上限|额度|用完)/,
];

/** Used for limits of any length, so the stated wait decides the kind. */
export const WILL_RESET = [
  /exhausted your capacity/,
  /(quota|(?<!rate )limit) will (be )?(reset|refresh)/,
];

/** Enough to tell a spent allowance from a bad key, where the status says 403. */
export const USED_UP = [
  /(quota|allowance|limit).{0,30}(exceeded|exhausted|reached|used up)/,
  /(exceeded|exhausted|reached|used up).{0,40}(quota|allowance|limit)/,
];

/** A cap that the person set on a key. */
export const KEY_CAP = [
  /key limit exceeded/,
  /(?<!(token|thinking|retry|context|time) )budget (has been |is )?exceeded/,
  /exceeded ?budget|out of budget/,
  /set inference limit|setlimitexceeded/,
];

export const NO_CREDIT = [
  /credit balance/,
  /insufficient.{0,12}(balance|credit|fund)/,
  /(balance|credits?|funds) (is |are |has been |have been )?(insufficient|exhausted|depleted|used up|too low|not enough|negative)/,
  /(out of|\bno|not enough|have (any|enough)|(used|exhausted|depleted|exceeded) (up )?(all|your)) ([a-z]+ ){0,3}(credits?|funds|balance)\b/,
  /can only afford|(negative|positive|zero) balance|balance is (\$?0(\.0+)?(?![.\d]\d)|zero|empty)/,
  /(spend|spending|credit|billing hard) (limit|cap)/,
  /arrear|overdue|good standing|unpaid|past due|outstanding (invoice|balance)/,
  /billing.{0,50}(not active|disabled|not enabled|to be enabled|closed|delinquent)/,
  /extra usage is required|(wallet|account) is empty/,
  /残高が?不足|잔액이? ?부족/,
  /free (allocated )?quota.{0,20}(exceeded|exhausted|expired|used up)|free tier of.{0,30}exhausted/,
  /invalid ?subscription(?! key)|need an? ([a-z]+ )?subscription/,
  /(plan|subscription|package|trial) (has |is )?(expired|ended)/,
  /(余额|积分|额度|资源包)(不足|已?用[完尽]|已?耗尽|为 ?[0零])|欠费|套餐已[到过]期|无可用资源包/,
];

/** Signs that a quota is counted by the minute, though the message does not say so. */
export const QUOTA_IS_THROTTLE = [
  /google|gemini|vertex|resource.{0,10}exhausted|for (quota )?metric/,
  /aliyun|alibabacloud|allocated quota|allocationquota/,
  /(try again|retry) later/,
];

export const QUOTA_SPENT = [
  /insufficient.{0,12}quota/,
  /exceeded (your )?current (token )?quota/,
  /check your (plan and billing|billing details|account balance)/,
  /quota (is )?(not enough|used up)|token quota is exhausted/,
];

/** Advice to pay. It comes with an empty balance, but also as an advertisement in a throttle. */
export const BILLING_ADVICE = [
  /payment (is )?required/,
  /\brecharge\b|\btop[ -]up\b|请充值/,
  /(add|buy|purchase|requires) (more )?(credits|funds)/,
  /enable billing|billing error|payment (method|instrument)/,
];

export const OUTAGE = [
  /\be(conn(reset|refused|aborted)|timedout|notfound|ai again|(host|net)unreach|pipe)\b/,
  /fetch failed|socket hang up|connection (refused|reset)/,
  /overloaded|(over|\bat|\bno|out of|insufficient) capacity|capacity exceeded/,
  /failed to allocate|experiencing high (demand|load|traffic)|no more data centers|model ?(is )?not ?ready/,
  /no available channel|无可用渠道/,
  /访问量过大|负载(已饱和|[过较]高)/,
];

/** The provider expects the failure to end by itself, so it must not be classed as permanent. */
export const TEMPORARY = [
  /temporar|try again later|right now|at the moment/,
  /(service|currently) (is )?unavailable/,
  /timed? ?out/,
];

export const OVERFULL = [
  /context ?(length|window|size|limit|budget|overflow|is full)/,
  /(max|maximum|model's|available) context/,
  /(prompt|input|conversation|request|message|payload|entity|body)s? (is |was |are )?too (long|large|big)/,
  /(input|prompt) (token count|tokens?|length|characters).{0,40}(exceed|longer than|too long)/,
  /(prompt|input|request) exceeds (the )?(max|limit)|input token count is \d/,
  /\d tokens > \d|tokens.{0,40}(greater|more) than the (model|max)|inputs must have less than/,
  /total tokens.{0,20}exceeds? the (limit|max)/,
  /too many total text bytes|'messages': array too long/,
  /exceeds the maximum number of tokens|exceeded model token limit/,
  /maximum (prompt|input|model|sequence) length|max (model|seq) len|range of input length/,
  /reduce the length of the (messages|prompt|input)/,
  /total message size.{0,20}exceeds|exceed max message tokens|inputs tokens \+ max new tokens/,
  /(prompt|输入|上下文).{0,12}(超长|过长|超过|超出|超限)|超[过出].{0,12}(上下文|最大长度)|压缩上下文/,
];

export const DECLINED = [
  /content[ -]?(management |filtering |usage |moderation )?(policy|filter(?! (result|offset|error)))/,
  /usage (polic|guidelines)|responsibleaipolicy|legal\/aup/,
  /(was|been|is) flagged|requires moderation|moderation block/,
  /(inappropriate|sensitive|unsafe|prohibited|harmful) ?(content|information)/,
  /data ?inspection ?failed|content exists risk|considered high risk|new sensitive/,
  /safety (system|filter|reasons|check|settings|polic)|guardrail intervened/,
  /(reason|due to)["': ]{1,5}(safety|recitation|refusal|blocklist|sensitive)/,
  /refused to (respond|complete)/,
  /敏感(内容|信息|词)|内容(违规|审核|不合规)/,
];

export const BAD_HISTORY = [
  // Calls and results that do not pair up
  /tool use.{0,40}without tool result|unexpected tool use id|corresponding tool (use|result)|tool use concurrency/,
  /tool use.{0,20}must be unique|duplicate (tool call|item|value for 'tool call)/,
  /expected toolresult|number of toolresult/,
  /must be followed by tool|must be a response to a prec|no tool (output|call) found/,
  /tool ?call ?id.{0,60}(not found|invalid|must be)/,
  /tool (call )?result.{0,50}(not found|does not follow)/,
  /function (call|response) (turn|parts)|number of function calls and responses/,
  /function\.arguments.{0,60}json|invalid function arguments/,
  // Reasoning that cannot be replayed
  /thought ?signature|(invalid|missing) signature in thinking|encrypted content/,
  /expected thinking or redacted|must start with a thinking block/,
  /thinking.{0,80}(cannot be modified|must be passed back)/,
  /reasoning content.{0,40}(missing|passed back)|missing reasoning content/,
  /without its required|item with id.{0,90}not found|previous (message|response) (id|with id|not found)/,
  // Order and emptiness
  /roles must alternate|expected last role|unexpected role|successive (user|assistant)|message order/,
  /conversation must (start|end|alternate)|conversation history.{0,40}(incorrect|invalid|malformed)/,
  /content blocks must|must have (either |non-empty )content|content field.{0,60}is (empty|blank)/,
  /text field.{0,60}is blank|must have a text parameter|parts must not be empty/,
  /trailing whitespace|invalid (value|type) for 'content'/,
  /(low|high|lone|leading) surrogate|surrogates not allowed/,
  // Attachments
  /(could not|unable to|failed to) (process|decode) (the |input )?(image|pdf)/,
  /image.{0,40}(exceeds?|too large|does not match|not valid|not represent a valid)/,
  /(invalid|unsupported) (base64 )?image(?! (input|url is))|unsupported mime type/,
  /too (many images|much media)|at most \d+ image|pdf (pages|specified)|document has no pages/,
];

/** A complaint that points into the transcript, such as `messages.3.content` or `input[12].name`. */
export const PLACE_IN_HISTORY = [
  /\b(messages|contents|input)(\.\d+|\.?\[\d+\])/,
  /messages? at (position|index) \d/,
  /accepts only text content/,
];

export const WRONG_MODEL = [
  // Missing
  /(models?|deployment|engine)\b(?! (returned|failed|error|call|request)).{0,120}(not ?found|does ?n[o']t exist|not exist)/,
  /models?\b.{0,100}(no longer (available|supported)|decommissioned|deprecated|retired|shut down|discontinued|end of (its )?life)/,
  /(unknown|invalid|unsupported|no such|not a valid|could not find|couldn't find) model(?! (output|response))/,
  /model (id|identifier|name) is invalid|supported (api )?model names|no models? (loaded|named)|not found the model|unknown provider for model/,
  /not found error.{0,30}model:|^model: \S+$|issue with the selected model|(model|deployment)notfound/,
  /no (allowed providers|endpoints (found|available matching))/,
  // Closed to this account
  /(access to|allowed to access|verified to (use|stream)) (the |this )?model/,
  /model (terms|use case details)|not activated the model|on-demand throughput|non-serverless model/,
  // Unfit
  /models?\b.{0,80}(\bnot|n't) (supported|available|enabled|allowed|a chat|multimodal)/,
  /(not (supported|available|enabled)|only supported|deprecated) (with|by|for|on|in) ((this|the|that|certain) )?([a-z]+ )?model/,
  /(does not|doesn't) support|unsupported (parameter|value|tool type)|not a (chat|multimodal|vision) model/,
  /(tools?|tool use|(tool|function) call(s|ing)?|vision|image inputs?)\b.{0,30} (is|are) not (supported|enabled)/,
  /tool choice requires --enable|reasoning is mandatory|cannot be used with reasoning|model (only supports?|supports at most|is only supported)/,
  /maximum allowed number of output tokens|range of max tokens|(?<!\+ )max (new )?tokens must be (<=|less)/,
  /模型不存在|模型.{0,12}(不支持|已下线)|暂未开放.{0,40}权限/,
];

/** Ollama and llama.cpp send these with 500. */
export const WRONG_LOCAL_MODEL = [
  /requires more system memory|unknown model architecture/,
  /requires --jinja|image input is not supported|does not support (tools|thinking)/,
];

/** The model's own output was rejected, and the next sample may not be. */
export const MALFORMED_OUTPUT = [
  /tool use failed|failed to call a function|tool call validation failed|output parse failed/,
  /malformed function call|error parsing tool call|model produced invalid/,
];

export const BAD_KEY = [
  /\b(invalid|incorrect|missing|no|wrong|expired|bad|malformed) ([a-z]+ ){0,2}(x-)?(?<!available )api[ -]?key/,
  /api[ -]?key\b.{0,40}(invalid|not valid|expired|revoked|leaked|missing|not found|not set|disabled|incorrect)/,
  /(access|security|refresh|oauth|auth|bearer|session) token\b.{0,40}(invalid|not valid|expired|revoked)/,
  /令牌.{0,6}(过期|无效)|无效的(令牌|密钥|\s?api)|(密钥|api ?key).{0,4}(无效|错误|过期)/,
];

export const BAD_LOGIN = [
  /\b(invalid|incorrect|missing|no|expired|bad) (or \w+ )?((access|bearer|auth|api|refresh) token|credentials?|authentication|authorization)/,
  /(credentials?|(your|the|provided|subscription) key(?! ['"])|(your|provided) token)\b.{0,40}(invalid|not valid|expired|revoked|not found)/,
  /^(invalid|incorrect|wrong|expired) (key|token)\W?$/,
  /authentication (fail|error)|unauthenticated|authorization header|invalid (grant|subscription key)/,
  /not logged in|run \/login|login fail|incompletesignature|unrecognizedclient|expiredtoken|noautherror/,
  /(account|organization|project).{0,30}(disabled|deactivated|suspended|locked|banned)/,
  /(location|country|territory) (is )?not supported|unsupported countr/,
  /(身份验证|鉴权|认证)失败|账[户号].{0,10}(锁定|不存在|封禁)/,
];

export const MAYBE_OUTAGE = [
  /(internal|server|service|upstream) ?error|server had an error|error occurred while processing|bad gateway|deadline/,
  /high (demand|load|traffic)|\bbusy\b|temporar|try again later|loading model/,
  /network|connect|socket|\b(dns|tls|ssl|eof)\b|certificate|error sending request/,
  /terminated|other side closed|premature|broken pipe/,
  /stream.{0,20}(ended|closed|disconnected|interrupted|error)/,
  /网络|超时|繁忙|内部错误|稍后[再重]试/,
];

export const MAYBE_REFUSED = [
  /unauthori[sz]ed|not authori[sz]ed|forbidden|(permission|access) ?denied/,
  /\b(credentials?|authenticat\w+|api[ -]?key)\b(?!')/,
  /(invalid|expired) token\b(?! (count|id|limit))|token (has |is )?expired|无权/,
];

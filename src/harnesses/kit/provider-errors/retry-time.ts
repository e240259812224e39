/** Reads when a provider said to come back. The text is in lower case, with `_` as a space. */

const SECOND = 1000;
const MINUTE = 60 * SECOND;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;

const LONGEST_WAIT_MS = 366 * DAY;
/** A harness may record a failure after the time that it names, as when it retried first. */
const RECORDING_LAG_MS = HOUR;

const UNITS: readonly (readonly [names: string, ms: number])[] = [
  ['milliseconds?|ms|毫秒', 1],
  ['seconds?|secs?|s|秒钟?', SECOND],
  ['minutes?|mins?|m|分钟?', MINUTE],
  ['hours?|hrs?|h|个?小时', HOUR],
  ['days?|d|天', DAY],
];
const NUMBER = String.raw`(?<![\d.,])\d{1,12}(?:,\d{3}){0,3}(?:\.\d{1,12})?`;
const UNIT = `(?:${UNITS.map(([names]) => `(${names})`).join('|')})(?![a-z])`;
const TERM = new RegExp(`(${NUMBER}) ?${UNIT}`, 'g');
/** "20s", "1m20.5s", "2 days, 3 hours and 5 minutes". */
const DURATION = String.raw`(?<duration>(?:${NUMBER} ?${UNIT}(?:\(s\))?(?:, | and | )?){1,5})`;

const RETRY_VERB =
  '(?:try(?:ing)?(?: again)?|retry(?:ing)?|reset(?:s|ting)?|refresh(?:es|ed)?|renews?|resumes?|regain access|available(?: again)?)';
const ROUGHLY = '(?:about |approximately |around |at least |~ ?)?';

const DURATIONS = [
  `${RETRY_VERB}(?: your request)? (?:in|after):? ${ROUGHLY}${DURATION}`,
  `wait(?: for)? ${ROUGHLY}${DURATION}`,
  `(?:retry[ -]?(?:delay|after)|reset ?delay)["': =]{1,5}${DURATION}`,
  `${DURATION}(?:之|以)?后[,， ]?(?:再|重试|重置|恢复|刷新)`,
  `等待 ?${DURATION}`,
].map((source) => new RegExp(source));

/** A header or field, whose bare number is seconds unless its name says otherwise. */
const WAIT_FIELD =
  /(?:retry[ -]?after|resets? ?in)(?<ms>[ -]?ms)?(?:[ -]?seconds)?["']? ?[:=] ?["']?(?<amount>\d{1,12}(?:\.\d+)?)(?![\w:-])/;
const EPOCH =
  /(?:resets?(?:[ -]?(?:at|time))?["']? ?[:= ] ?["']?|limit reached\|)(?<stamp>\d{13}|\d{10})(?!\d)/;

const MONTHS = 'jan feb mar apr may jun jul aug sep oct nov dec'.split(' ');
const WEEKDAYS = 'sun mon tue wed thu fri sat'.split(' ');
const MONTH = `(?:${MONTHS.join('|')})[a-z]{0,6}`;
const DATE = [
  String.raw`(?<numeric>\d{4}[-/年]\d\d?[-/月]\d\d?)`,
  String.raw`(?<named>${MONTH} \d\d?(?:st|nd|rd|th)?|\d\d? ${MONTH})(?:,? (?<year>\d{4}))?`,
].join('|');
const CLOCK = String.raw`(?<clock>midnight|\d\d?(?::\d\d){1,2}(?:\.\d{1,9})?(?: ?[ap]m)?|\d\d? ?[ap]m)`;
/** Only what names one zone. An abbreviation such as CST or IST names several. */
const ZONE = String.raw`(?<zone>(?:utc|gmt)? ?[+-]\d\d?(?::?\d\d)?(?!\d)|(?:utc|gmt|z)\b|北京时间|[a-z]{3,10}/[a-z\d /+-]{2,30}(?=\))|[a-z]{3,10}/[a-z]{3,20}(?![\w/+-]))`;
const WHEN = `(?:(?<weekday>${WEEKDAYS.join('|')})[a-z]{0,6},? )?(?:(?:${DATE})(?:t|,? at |,? |日 ?))?${CLOCK}`;
const DATE_TIMES = [
  `(?:${RETRY_VERB}|until|retry-after|将[在于])(?: ?(?:at|on|after|time(?:stamp)?))?["': =]{0,5}${WHEN} ?[(（]?${ZONE}`,
  `(?<zone>北京时间) ?${WHEN} ?(?:后|重置|恢复|刷新)`,
].map((source) => new RegExp(source));

/**
 * Returns when to retry a call that failed at `at`, in epoch milliseconds. Null unless the text is
 * unambiguous.
 */
export function retryTimeIn(text: string, at: number): number | null {
  const times = [
    epochIn(text),
    ...DATE_TIMES.map((pattern) => dateTimeOf(pattern.exec(text)?.groups, at)),
    ...DURATIONS.map((pattern) => at + durationOf(pattern.exec(text)?.groups?.duration)),
    at + waitFieldIn(text),
  ];
  const time = times.find((candidate) => isPlausibleRetry(candidate, at));
  return time === undefined ? null : Math.ceil(time);
}

/**
 * Whether a time is near enough to the failure to be believed. The parsers below return NaN for no
 * match, which is not.
 */
export function isPlausibleRetry(time: number, at: number): boolean {
  return time >= at - RECORDING_LAG_MS && time <= at + LONGEST_WAIT_MS;
}

function epochIn(text: string): number {
  const stamp = EPOCH.exec(text)?.groups?.stamp;
  return Number(stamp) * (stamp?.length === 10 ? SECOND : 1);
}

function waitFieldIn(text: string): number {
  const field = WAIT_FIELD.exec(text)?.groups;
  return Number(field?.amount) * (field?.ms ? 1 : SECOND);
}

function durationOf(duration: string | undefined): number {
  if (duration === undefined) return NaN;
  let total = 0;
  for (const [, amount = '', ...names] of duration.matchAll(TERM)) {
    total += Number(amount.replaceAll(',', '')) * (UNITS[names.findIndex(Boolean)]?.[1] ?? NaN);
  }
  return total;
}

type Parts = Partial<Record<string, string>>;

/**
 * Converts a matched date and time. A missing part, such as the date of "5pm (Europe/Kyiv)", is the
 * next that fits.
 */
function dateTimeOf(parts: Parts | undefined, at: number): number {
  if (!parts?.clock || !parts.zone) return NaN;
  const { clock, zone } = parts;
  // Without seconds, "10:00-11:00" is a range of hours and not an offset.
  if (/^ ?[+-]/.test(zone) && !/:\d\d:/.test(clock)) return NaN;
  const localNow = at + offsetOf(zone, at);
  const times = candidateDays(parts, Math.floor(localNow / DAY) * DAY).map((day) => {
    const local = day + timeOfDay(clock);
    // The second pass corrects for a change to or from summer time in between.
    return local - offsetOf(zone, local - offsetOf(zone, local));
  });
  // A date that has just passed does not mean next year's.
  const earliest = at - (parts.named ? LONGEST_WAIT_MS / 2 : MINUTE);
  return times.find((time) => time > earliest) ?? times[0] ?? NaN;
}

/** The midnights, as if in UTC, of the days that could be meant, earliest first. */
function candidateDays({ numeric, named, year, weekday }: Parts, today: number): number[] {
  if (numeric) {
    const [fullYear = NaN, month = NaN, day = NaN] = numeric.split(/\D/).map(Number);
    return month <= 12 && day <= 31 ? [Date.UTC(fullYear, month - 1, day)] : [];
  }
  if (named) {
    const month = MONTHS.findIndex((name) => named.includes(name));
    const thisYear = new Date(today).getUTCFullYear();
    const years = year ? [Number(year)] : [thisYear - 1, thisYear, thisYear + 1];
    return years.map((each) => Date.UTC(each, month, Number(/\d+/.exec(named)?.[0])));
  }
  const days = Array.from({ length: weekday ? 8 : 2 }, (_, ahead) => today + ahead * DAY);
  return days.filter((day) => !weekday || WEEKDAYS[new Date(day).getUTCDay()] === weekday);
}

function timeOfDay(clock: string): number {
  const [hour = 0, minute = 0, second = 0] = (clock.match(/[\d.]+/g) ?? []).map(Number);
  const half = /[ap]m$/.exec(clock)?.[0];
  if (hour > (half ? 12 : 24) || minute > 59 || second > 60) return NaN;
  const hours = half ? (hour % 12) + (half === 'pm' ? 12 : 0) : hour;
  return hours * HOUR + minute * MINUTE + second * SECOND;
}

/** How far the zone's clocks are ahead of UTC at `time`. */
function offsetOf(zone: string, time: number): number {
  if (zone === '北京时间') return 8 * HOUR;
  const offset = zone.includes('/') ? offsetOfPlace(zone, time) : zone;
  if (offset === null) return NaN;
  const [, sign, hours = 0, minutes = 0] = /([+-])(\d\d?):?(\d\d)?$/.exec(offset) ?? [];
  return (sign === '-' ? -1 : 1) * (Number(hours) * HOUR + Number(minutes) * MINUTE);
}

/** Text that ends in an offset such as "GMT+02:00", or null if there is no such place. */
function offsetOfPlace(place: string, time: number): string | null {
  try {
    const timeZone = place.replaceAll(' ', '_');
    return new Intl.DateTimeFormat('en', { timeZone, timeZoneName: 'longOffset' }).format(time);
  } catch {
    return null;
  }
}

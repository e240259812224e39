/** The names of `allHarnesses`, for a thread that checks options and need not load any harness. */
export const HARNESS_NAMES: readonly string[] = ['litany', 'dsh', 'claude', 'codex', 'iterate'];

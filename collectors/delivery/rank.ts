/** How much an event matters when room is short. The lowest gives way first. */
export const RANK = { routine: 0, notable: 1, vital: 2, notice: 3 } as const;
export type Rank = (typeof RANK)[keyof typeof RANK];

/**
 * A job cannot forge these marks: inside a JSON string the quotes would be escaped. A denial among `urgent`
 * events may be the violation, whatever its severity. Notices say what is missing, and a run has only a few.
 */
export function rankOf(line: string, urgent: boolean): Rank {
  if (line.includes('"kind":"degradation"')) return RANK.notice;
  if (urgent && line.includes('"allowed":false')) return RANK.vital;
  if (line.includes('"severity":"info"')) return RANK.routine;
  return /"severity":"(?:high|critical)"/.test(line) ? RANK.vital : RANK.notable;
}

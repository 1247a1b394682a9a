/** Does the work, shows its failure, and reads the project again. */
export type Change = (work: () => Promise<unknown>) => Promise<void>;

export interface SectionProps {
  cwd: string;
  change: Change;
}

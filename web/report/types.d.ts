// What cli/report/html.c puts into an HTML report. docs/reports.md describes an analysis.

interface RankedPoint extends Point {
  breakdown?: Breakdown;
  callers?: Callers;
  /** A key of the report's listings. */
  listing?: string;
}

interface Analysis {
  run: Run & { machine: string };
  aggregation: string;
  roof?: Verdict;
  first_steps: FirstStep[];
  mpi?: MpiTime;
  openmp?: OpenmpTime;
  left_out: number;
  breakdown?: 'run' | 'region';
  /** The largest saving first. */
  points: RankedPoint[];
}

interface ReportData {
  version: string;
  top: number;
  quality: Record<string, string>;
  listings: Record<string, Listing>;
  benchmarks: BenchmarkSet[];
  /** The one that was asked for first. */
  analyses: Analysis[];
}

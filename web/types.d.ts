// The answers of the API (docs/api.md), and what the page makes of them. A number that is not known
// is absent.

declare const Chart: typeof import('chart.js').Chart & { BasicPlatform: any };

interface About {
  version: string;
  results_dir: string;
  working_dir: string;
  is_owner: boolean;
  read_only_token: string;
  has_trace: boolean;
  import_limit_bytes: number;
  isas: string[];
  data_types: string[];
  aggregations: string[];
  recorded_aggregations: string[];
  metrics: string[];
  quality: Record<string, string>;
}

interface Run {
  id: string;
  name: string;
  date: string;
  command: string;
  aggregation: string;
  method: string;
  incomplete: boolean;
  warnings?: string[];
  flaw?: string;
  live?: boolean;
  machine?: string;
  snapshots?: number;
}

interface Sweep {
  ratio: string;
  points: { bytes_per_thread: number; gbps: number; level: string }[];
}

interface MixedSeries {
  ratio: string;
  level: string;
  title: string;
  points: { name: string; intensity: number; gflops: number }[];
}

interface BenchmarkSet {
  isa: string;
  type: string;
  threads: number;
  frequency_hz: number;
  giga_instructions?: number;
  peaks: { name: string; operation: string; title: string; gflops: number }[];
  bandwidths: { name: string; ratio: string; level: string; gbps: number }[];
  mixed: MixedSeries[];
  sweeps: Sweep[];
}

interface Machine {
  name: string;
  benchmarks: BenchmarkSet[];
  run_count: number;
  newest_run?: Run;
}

interface Problem {
  file: string;
  line?: number;
  message: string;
}

interface Verdict {
  limit: string;
  ceiling?: { name: string; ratio?: string };
  headroom: number;
  isa: string;
  type: string;
  threads: number;
  frequency_hz: number;
  scaled: boolean;
  remark?: string;
  doubt?: string;
}

/** The least and the most that a number can be. A point has it in the place of that number. */
type NumberRange = [number, number];

interface Finding {
  cause: string;
  title: string;
  evidence: string;
  remedy: string;
  /** 1 unless it is predicted. */
  speedup: number;
  is_predicted: boolean;
  is_at_limit: boolean;
  loop?: string;
  saving_seconds?: number;
}

/** `point` is a point's `index`, and `finding` a place in its list. */
interface FirstStep {
  point: number;
  finding: number;
}

interface Point {
  label: string;
  name: string;
  short_name?: string;
  function?: string;
  module?: string;
  has_callers?: boolean;
  has_listing?: boolean;
  instructions?: { count: number; per_byte?: number; giga_per_second?: number; verdict?: Verdict };
  loop?: string;
  index: number;
  intensity?: number;
  gflops?: number;
  gbps?: number;
  flops?: number;
  bytes?: number;
  intensity_range?: NumberRange;
  gflops_range?: NumberRange;
  gbps_range?: NumberRange;
  flops_range?: NumberRange;
  bytes_range?: NumberRange;
  seconds?: number;
  time_parts?: Record<string, number>;
  mostly?: string;
  overhead_estimate_seconds?: number;
  share?: number;
  calls?: number;
  ranks?: number;
  threads?: number;
  busy_threads?: number;
  usable_cores?: number;
  roofless_type?: string;
  line_utilization?: number;
  stands_for?: number;
  source?: string;
  samples?: number;
  mix?: Record<string, number>;
  residency?: Record<string, number>;
  residency_from_windows?: boolean;
  verdict?: Verdict;
  saving_seconds?: number;
  gain_seconds?: number;
  resource_seconds?: Record<string, number>;
  findings: Finding[];
  quality: string[];
}

interface RunPoints {
  run: Run;
  aggregation: string;
  aggregations: string[];
  usual_aggregation?: string;
  breakdown?: 'run' | 'region';
  raw_rows_error?: string;
  rates_note?: string;
  first_steps: FirstStep[];
  points: Point[];
  total: number;
  binned: boolean;
  roof?: Verdict;
  roofline?: string;
  mpi?: MpiTime;
  openmp?: OpenmpTime;
}

interface MpiTime {
  ranks: number;
  seconds: number;
  start_seconds: number;
  waiting_for_slowest_seconds: number;
  load_balance?: number;
  communication_efficiency?: number;
  slowest_rank: number;
  slowest_host: string;
  calls: { name: string; mean_seconds: number; most_seconds: number; most_rank: number }[];
  by_rank: { rank: number; host: string; useful_seconds: number; seconds: number; off_cpu_seconds?: number }[];
}

interface OpenmpTime {
  ranks: number;
  by_rank: {
    rank: number;
    host: string;
    threads: number;
    work_seconds: number;
    barrier_seconds: number;
    other_seconds: number;
    off_cpu_seconds?: number;
    load_balance: number;
  }[];
}

interface CallTotals {
  seconds: number;
  flops?: number;
  bytes?: number;
}

interface CallLink {
  function: string;
  short_name: string;
  module?: string;
  line?: string;
  forks: number;
  seconds: number;
  share?: number;
}

/** "(other)" has only the libraries, and any other point only the rest. */
interface Callers {
  inclusive?: CallTotals;
  is_apportioned?: boolean;
  callers?: CallLink[];
  callees?: CallLink[];
  libraries?: (CallTotals & { name: string })[];
}

interface ListingRow {
  /** Of a line, or an instruction's address. */
  number: number;
  text?: string;
  line?: string;
  follows_gap?: boolean;
  share?: number;
  seconds?: number;
  flops?: number;
  bytes?: number;
  is_apportioned?: boolean;
  loop?: CallTotals & { name: string; findings: Finding[] };
}

interface ListingPart {
  path: string;
  has_instructions: boolean;
  warning?: string;
  rows: ListingRow[];
}

interface Listing {
  seconds: number;
  samples: number;
  includes_callees: boolean;
  is_withheld: boolean;
  hint?: string;
  parts: ListingPart[];
}

interface Breakdown {
  ranks: { rank: number; point?: Point; imbalance?: number; threads: { thread: number; point?: Point }[] }[];
  rank_imbalance?: number;
  thread_imbalance?: number;
}

interface TimelineSeries {
  name: string;
  steps: { from_s: number; to_s: number; gflops: number }[];
}

interface Timeline {
  kind: 'sampled' | 'intervals' | 'means' | 'none';
  series: TimelineSeries[];
  total?: TimelineSeries;
  rank?: number | 'each';
  ranks?: { rank: number; host: string }[];
  rank_count?: number;
}

type Quantity = 'seconds' | 'flops' | 'bytes' | 'intensity';

interface ComparedSide extends Partial<Record<Quantity, number>> {
  index?: number;
  quality: string[];
}

interface Change {
  name: string;
  status: 'kept' | 'added' | 'removed';
  base?: ComparedSide;
  new?: ComparedSide;
  growth: Partial<Record<Quantity, number>>;
}

interface Comparison {
  base: Run;
  new: Run;
  aggregation: string;
  total: Change;
  changes: Change[];
  change_count: number;
  warnings: string[];
}

interface Scaling {
  runs: (Run & { busy_threads: number })[];
  points: { name: string; short_name?: string; obstacle?: string; steps: { seconds?: number; speedup?: number; efficiency?: number }[] }[];
}

interface Job {
  id?: string;
  command: string;
  state: 'running' | 'succeeded' | 'failed' | 'cancelled';
  is_ending?: boolean;
  run?: { machine: string; id: string };
  exit_status?: number;
  elapsed_s: number;
  output: string;
  output_was_cut: boolean;
  next_offset: number;
  stage: string;
  completed: number;
  total: number;
}

type Query = Record<string, string | number | undefined>;
type Source = import('./data/source.js').Source;
type Session = import('./data/session.js').Session;
type Settings = typeof import('./model/settings.js').DEFAULT_SETTINGS;
type Theme = typeof import('./plot/theme.js').LIGHT;

/** What the user chose on a roof's card. An absent field is chosen for them. */
interface Card {
  machine?: string;
  isa?: string;
  type?: string;
  threads?: number;
  frequency_hz?: number;
  ratio?: string;
  operations?: string[];
  runs?: string[];
  hidden?: boolean;
}

/** x from, x to, y from, y to. */
type Bounds = [number, number, number, number];

/** All that the URL holds. */
interface View {
  page: string;
  cards: Card[];
  /** MACHINE/ID of the newest run, while the first card follows that and any field below is about it. */
  followed?: string;
  aggregation?: string;
  zoom?: Bounds;
  selected?: string;
  /** What stands beside the plot in the place of the selected point's findings: "callers" or "source". */
  panel?: string;
  /** "flops" or "instructions". */
  roofline?: string;
  /** The keys of the table's open rows. */
  opened?: string[];
  /** The timeline's: a number, or "each". */
  rank?: string;
  sort?: string;
  /** Which of the two plotted runs is the base of their comparison. */
  base?: 'older' | 'newer';
  /** The figure that is shown with the roofline. */
  side?: string;
  normalize?: boolean;
  mixed?: boolean;
  bursts?: BurstView;
}

/** A card with every field decided, and its runs loaded. */
interface Layer {
  card: Card;
  machine: Machine;
  choice?: import('./model/roof-choice.js').RoofChoice;
  runs: RunPoints[];
  queries: Query[];
}

// The answers of the API's Paraver routes. docs/paraver.md describes them.

interface TraceFilter {
  from_s: number;
  to_s: number;
  min_intensity: number;
  min_duration_s: number;
}

interface Trace {
  trace: string;
  /** Only while it loads. */
  progress?: number;
  error?: string;
  warnings?: string[];
  threads?: number;
  bursts?: number;
  plotted?: number;
  quality?: string[];
  assumed_access_bytes?: number;
  colorings?: Record<string, string>;
  /** Where the controls start. Absent if nothing could be read. */
  filter?: TraceFilter;
  /** Likewise with the semantic window. Absent without a window. */
  window_filter?: TraceFilter;
  use_semantic_window?: boolean;
  unknown_to_window?: { uncovered: number; unlabelled: number; are_plotted: boolean };
}

interface BurstPlace {
  burst: number;
  intensity: number;
  gflops: number;
  duration_s: number;
}

interface BurstMarker extends BurstPlace {
  count: number;
  color: string;
}

interface Burst extends BurstPlace {
  thread: string;
  thread_index: number;
  thread_name?: string;
  window_value?: number;
  window_label?: string;
  start_s: number;
  gb_per_s?: number;
  flops?: number;
  bytes?: number;
  load_percent?: number;
  store_percent?: number;
  isa_percent: Record<string, number>;
}

interface BurstPlot {
  selected: number;
  plotted: number;
  legend: { title: string; is_scale: boolean; entries: { label: string; color: string }[]; left_out: number; no_data_color: string };
  marks: BurstMarker[];
}

interface BurstTimeline {
  from_s: number;
  to_s: number;
  columns: number;
  rows: { thread: string; first_thread: number; last_thread: number; runs: number[] }[];
}

interface TraceRoof {
  roof?: { machine: string; isa: string; type: string; threads: number; frequency_hz: number; suits_trace: boolean };
  exports: { name: string; obstacle?: string }[];
}

/** What the user chose on the Paraver page. An absent field has its default. */
interface BurstView extends Partial<TraceFilter> {
  semantic?: number;
  coloring?: string;
  burst?: number;
  /** 1 if the timeline spans the time window, and not the whole trace. */
  fit?: number;
  /** 1 if an export also has the bursts that are not shown. */
  export_all?: number;
  zoom?: Bounds;
}

// The data that tools/report/*.c embeds in the page. Times are in nanoseconds and sizes in bytes.

/** An index into a recording's `names`; 0 is none. */
type Name = number;
type Range2 = [number, number];
type SpanKind = "safepoint"|"pause"|"step"|"concurrent"|"handshake"|"stall"|"task"|"part";

/** One span, or an aggregate of spans, which has the name, GC id and details of its longest span. */
type Mark = [
    start: number, length: number, name: Name, gc: number, aggregate?: Aggregate|null, details?: MarkDetails
];
type Aggregate = [count: number, busy: number, longest: number];

/** A pause or a safepoint may have a `cause`. A task may have `parts`, which are its worker's busy times. */
interface MarkDetails {
    cause?: Name;
    worker?: number;
    parts?: [name: Name, busy: number][];
}

interface Track {
    kind: SpanKind;
    name?: Name;
    thread?: number;
    /** The number of phases or threads on a shared track. Absent on a dedicated track. */
    others?: number;
    marks: Mark[];
}

/** Each row is a time, and then a value for each series. */
interface Samples {
    series: string[];
    rows: number[][];
    isThinned: boolean;
}

interface HeapMap {
    time: number;
    cellBytes: number;
    names: string[];
    kinds: string;
    fill: string;
}

/** A pause, a step or a worker's part. A pause's length excludes nested pauses. */
interface Content {
    kind: SpanKind;
    name: Name;
    parent: Name;
    length: number;
    gc: number;
    cause?: Name;
    before?: number;
    after?: number;
    predicted?: number;
}

interface WorstPause {
    name: Name;
    cause: Name;
    start: number;
    length: number;
    stop: number;
    last: number|null;
    contents: Content[];
}

interface Phase {
    /** "stop" is the time to safepoint. */
    kind: SpanKind|"stop";
    name: Name;
    parent: Name;
    count: number;
    total: number;
    median: number;
    p99: number;
    max: number;
}

/** An upper bound and a count. Arrays of buckets are sorted by bound. */
type Bucket = [number, number];
type Properties = Record<string, unknown>;

/** `header`, `result` and `ending` are specified in docs/recording.md. */
interface Recording {
    path: string;
    header: {
        command?: string[],
        workload?: string,
        collector?: string,
        threads?: number,
        seed?: string,
        heap_bytes?: number,
        date?: string,
        flags?: Properties,
        build?: Properties,
        machine?: Properties,
    };
    result: null|{
        scale?: number,
        length?: number,
        ops?: number,
        checksum?: string,
        rate?: number|null,
        is_behind_rate?: boolean,
        stall_max_ms?: number,
        stall_total_ms?: number,
        gc_cpu_ms?: number,
        oversubscribed?: boolean,
        latency?: Bucket[],
        metered_latency?: Bucket[],
        counters?: {name: string, help: string, unit: string, value: number}[],
    };
    ending: null|{error?: string, dropped?: number};
    names: string[];
    threads: string[];
    events: number;
    length: number;
    reachedTimedPart: boolean;
    endsInPause: boolean;
    timed: Range2;
    tracks: Track[];
    heap: Samples;
    spaces: Samples;
    maps: HeapMap[];
    pauses: Bucket[];
    worst: WorstPause[];
    longestStall: null|{name: Name, thread: number, start: number, length: number};
    /** Computed from the pauses and stalls. `total` is that of the mutator with the most. */
    stalls: {max: number, total: number};
    utilisation: [window: number, minimum: number][];
    predictions: {
        count: number,
        overruns: number,
        medianRatio: number,
        points: [predicted: number, actual: number, name: Name][],
    };
    phases: Phase[];
    workers: {kind: SpanKind, worker: number, name: Name, total: number}[];
}

// docs/compare.md specifies the comparison types.

interface Estimate {
    median: number;
    low: number;
    high: number;
    confidence: number;
    verdict?: "best"|"tied"|"worse"|"noise"|"unknown"|"unranked";
}

interface Cell {
    contender: string;
    heap_mib: number|null;
    status: string;
    runs: number;
    message: string|null;
    is_behind_rate?: boolean;
    metrics: Record<string, Estimate|undefined>;
    lbo?: Record<string, Estimate|undefined>;
}

interface Speedup {
    workers: number;
    ms: number;
    speedup: Estimate;
    serial_fraction: Estimate|null;
    oversubscribed: boolean;
}

/** The first point is for one worker. */
interface Measure {
    name: string;
    kind: "overall"|"pause"|"step"|"concurrent";
    points: Speedup[];
}

interface Series {
    contender: string;
    measures: Measure[];
}

interface Group {
    workload: string;
    threads: number;
    rate: number;
    heap: string;
    findings: string[];
    cells: Cell[];
    scaling?: Series[];
}

interface Comparison {
    path: string;
    plan: Properties&{workers?: number[]};
    planned_runs: number;
    finished_runs: number;
    minimum_heaps: {workload: string, heap_mib: number, contender: string}[];
    machines: Properties[];
    builds: Properties[];
    notes: string[];
    groups: Group[];
}

interface Report {
    version: string;
    isExport?: boolean;
    recordings: Recording[];
    comparisons: Comparison[];
}

// Types that are internal to the scripts.

type Child = Node|string;
type Format = (value: number) => string;

/** An entry of a legend. */
interface Key {
    label: string;
    colour: string;
    dashes?: string;
    /** Replaces the line or square. */
    drawSymbol?: (parent: d3.Selection, centre: Range2, colour: string) => void;
}

interface PlotLayout {
    width?: number;
    height?: number;
    left?: number;
    labelHeight?: number;
    keys?: Key[];
    hasAxis?: boolean;
}

interface ViewState {
    /** Indexed by the title of a plot. */
    logarithmicAxes: Record<string, boolean>;
    /** The selected metric of a comparison, run of several recordings, or map of a recording. */
    selectedIndex?: number;
    view?: Range2;
}

interface HeapSizeResult {
    cell: Cell;
    mib: number;
    /** Absent if the cell failed. */
    estimate?: Estimate;
}

interface Axis {
    scale: d3.Scale;
    title: string;
    ticks: number[];
    format: Format;
}

interface Curve extends Key {
    points: Range2[];
}

interface Run extends Key {
    recording: Recording;
}

interface Latency {
    title: string;
    explanation: string;
    getBuckets: (recording: Recording) => Bucket[];
}

interface Bar {
    label: string;
    parts: {name: string, value: number}[];
}

interface Metric {
    title: string;
    getEstimate: (cell: Cell) => Estimate | undefined;
    /** Nanoseconds per unit, if the metric is a time. */
    ns?: number;
    format: Format;
}

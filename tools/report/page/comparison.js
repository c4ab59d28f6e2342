// Renders a comparison: for each workload, a plot of one metric against heap size and a table of results.

/** @type {(key: string, title: string) => Metric} */
const createTimeMetric = (key, title) => {
    const ns = key.endsWith("_ms") ? 1e6 : 1e3;
    return {title, getEstimate: cell => cell.metrics[key], ns, format: value => formatTime(value * ns)};
};

/** @type {(key: string, title: string) => Metric} */
const createOverheadMetric = (key, title) =>
    ({title, getEstimate: cell => (cell.lbo || {})[key], format: ratio => `${ratio.toFixed(2)}×`});

/** @type {(key: string, title: string) => Metric} */
const createPlainMetric = (key, title) =>
    ({title, getEstimate: cell => cell.metrics[key], format: value => formatRounded(value)});

const RUN_TIME_METRICS = [createTimeMetric("wall_ms", "Wall time"), createTimeMetric("cpu_ms", "CPU time")];
const PAUSE_METRICS =
    [createTimeMetric("pause_total_ms", "Total pause"), createTimeMetric("pause_max_ms", "Longest pause")];
const STALL_METRICS =
    [createTimeMetric("stall_total_ms", "Total stall"), createTimeMetric("stall_max_ms", "Longest stall")];
const OVERHEAD_METRICS = [
    createOverheadMetric("wall", "Lower-bound wall overhead"),
    createOverheadMetric("cpu", "Lower-bound CPU overhead")
];
const PAUSE_COUNT = createPlainMetric("pauses", "Pauses");
const METERED_P99 = createTimeMetric("metered_p99_us", "Metered latency at 99%");
const MEASURED_P99 = createTimeMetric("p99_us", "Latency at 99%");

const METRICS = [
    ...RUN_TIME_METRICS,
    ...PAUSE_METRICS,
    ...STALL_METRICS,
    createTimeMetric("metered_p50_us", "Median metered latency"),
    METERED_P99,
    createTimeMetric("metered_p999_us", "Metered latency at 99.9%"),
    createTimeMetric("metered_p9999_us", "Metered latency at 99.99%"),
    createTimeMetric("metered_max_us", "Longest metered latency"),
    ...OVERHEAD_METRICS,
    createTimeMetric("gc_cpu_ms", "Collector CPU time"),
    createTimeMetric("p50_us", "Median latency"),
    MEASURED_P99,
    createTimeMetric("p999_us", "Latency at 99.9%"),
    createTimeMetric("p9999_us", "Latency at 99.99%"),
    createTimeMetric("max_us", "Longest latency"),
    PAUSE_COUNT,
    createPlainMetric("max_rss_mib", "Peak resident MiB"),
];

const BEHIND_RATE = "fell behind its rate";

/**
 * Returns those of `metrics` that a cell has.
 * @type {(groups: Group[], metrics?: Metric[]) => Metric[]}
 */
const listMetrics = (groups, metrics = METRICS) =>
    metrics.filter(metric => groups.some(group => group.cells.some(metric.getEstimate)));

/**
 * Returns the metrics of the findings. The measured latency is used only if no cell has the metered one.
 * @type {(groups: Group[]) => Metric[]}
 */
const listMainMetrics = groups =>
    [...listMetrics(groups, [...RUN_TIME_METRICS, ...PAUSE_METRICS, ...STALL_METRICS]),
     ...listMetrics(groups, [METERED_P99, MEASURED_P99]).slice(0, 1),
];

/** @type {(groups: Group[]) => string[]} */
const listConfigurations = groups =>
    removeDuplicates(groups.flatMap(({cells}) => cells.map(cell => cell.contender)));

/** @type {(group: Group) => string} */
const formatSetting = ({workload, threads, rate}) =>
    `${workload}, ${formatCount(threads, "thread")}${rate ? `, ${formatNumber(rate)} a second` : ""}`;

/** @type {(cell: Cell) => string} */
const formatStatus = ({status}) => status.replace(/-/g, " ");

/** @type {(cell: Cell) => boolean} */
const hasFailed = ({status}) => status !== "ok" && status !== "pending";

/**
 * Returns the caption for the error bars. With too few runs, their confidence level is below 95%.
 * @param {Estimate[]} estimates
 */
function describeErrorBars(estimates) {
    const confidence = d3.min(estimates, estimate => estimate.confidence);
    return confidence !== undefined && confidence < 0.95 ?
        `Medians. Few runs give the error bars a confidence level as low as ${
            formatPercentage(confidence)}.` :
        "Medians, with 95% confidence intervals.";
}

/** @type {(estimate: Estimate, metric: {format: Format}) => string[]} */
const describeEstimate =
    ({median, low, high}, {format}) => [format(median), `${format(low)} – ${format(high)}`];

/**
 * @param {Estimate | null | undefined} estimate
 * @param {{format: Format}} metric
 */
function createEstimateCell(estimate, metric) {
    if (!estimate) return "";
    const [median, interval] = describeEstimate(estimate, metric);
    const sign = estimate.verdict === "noise" ? "~ " : estimate.verdict === "tied" ? "= " : "";
    return createElement(
        "span", estimate.verdict === "best" ? "best" : "", sign, median,
        createElement("span", "interval", interval));
}

/** @param {Group[]} groups Groups that differ only in heap size. */
function createComparisonTable(groups) {
    const metrics = [...listMainMetrics(groups), ...listMetrics(groups, OVERHEAD_METRICS)];
    const rows = groups.flatMap(
        ({heap, cells}) => cells.map(
            (cell, i) =>
                [i ? "" : heap,
                 cell.contender,
                 Object.assign(
                     createElement(
                         "span", "", cell.status === "ok" ? String(cell.runs) : formatStatus(cell),
                         cell.is_behind_rate ? createElement("span", "interval", BEHIND_RATE) : ""),
                     {title: cell.message || ""}),
                 ...metrics.map(metric => createEstimateCell(metric.getEstimate(cell), metric)),
    ]));
    return createCard(
        formatSetting(groups[0]),
        createCaption(
            "Green marks the lowest median, ~ a median that does not differ significantly from it, and = a tie."),
        createTable(["Heap", "Configuration", "#Runs", ...metrics.map(metric => `#${metric.title}`)], rows));
}

/**
 * Reports how often each configuration won. As in the summary's findings, the lowest median wins only if
 * every other ranked one is significantly worse.
 * @param {Group[]} groups
 * @param {Metric} metric
 */
function describeBestResults(groups, metric) {
    /** @type {(cell: Cell) => string} */
    const getVerdict = cell => metric.getEstimate(cell)?.verdict ?? "unranked";
    const rankings = groups.map(({cells}) => cells.filter(cell => getVerdict(cell) !== "unranked"))
                         .filter(cells => cells.length > 1);
    const winners =
        rankings.filter(cells => cells.every(cell => ["best", "worse"].includes(getVerdict(cell))))
            .flatMap(cells => cells.filter(cell => getVerdict(cell) === "best"));
    if (!rankings.length) return [];
    const settingsText = formatCount(rankings.length, "setting");
    if (!winners.length)
        return [`${metric.title} had no winner in ${settingsText}: no lead was statistically significant.`];
    const wins = groupBy(winners, cell => cell.contender).sort((a, b) => b[1].length - a[1].length);
    return [
        `${metric.title} was lowest for `,
        ...wins.flatMap(
            ([name, all], i) =>
                [...emphasiseValues`${name} in `,
                 i ? String(all.length) : `${all.length} of ${settingsText}`,
                 i + 1 < wins.length ? ", " : ".",
    ]),
        winners.length < rankings.length ? " Elsewhere no lead was statistically significant." : "",
    ];
}

/** @param {Group[]} groups */
function describeFailures(groups) {
    const failures = groupBy(groups.flatMap(group => group.cells).filter(hasFailed), cell => cell.contender);
    return failures.map(([name, cells]) => {
        const reasons = removeDuplicates(cells.map(formatStatus)).join(", ");
        const countText = `${cells.length} of ${formatCount(groups.length, "setting")}`;
        return [...emphasiseValues`${name} gave no result`, ` in ${countText} (${reasons}).`];
    });
}

/** @param {Group[]} groups */
function describeLateCells(groups) {
    const lateCells = groups.flatMap(group => group.cells).filter(cell => cell.is_behind_rate);
    return groupBy(lateCells, cell => cell.contender)
        .map(
            ([name, cells]) =>
                [...emphasiseValues`${name} `,
                 `${BEHIND_RATE} in ${formatCount(cells.length, "setting")}, where it is not ranked.`]);
}

/** @param {Group[]} groups */
function describeComparison(groups) {
    const findings = [
        ...listMainMetrics(groups).map(metric => describeBestResults(groups, metric)),
        ...describeLateCells(groups),
        ...describeFailures(groups),
    ];
    const lacksStalls =
        listMetrics(groups, PAUSE_METRICS).length && !listMetrics(groups, STALL_METRICS).length;
    return [
        ...(findings.some(parts => parts.length) ?
                findings :
                [["No setting has ranked results from two configurations to compare."]]),
        lacksStalls ? ["These results have no stall times, so short pauses may hide longer stalls."] : [],
    ];
}

/** @param {Group[]} groups */
function createHeapSizeParts(groups) {
    const metrics = listMetrics(groups);
    const state = getViewState(groups);
    const plots = createFigureGrid();
    const metricSelect = disableValueRestoration(
        createElement("select", "", ...metrics.map(metric => createElement("option", "", metric.title))));
    const drawPlots = () => {
        state.selectedIndex = metricSelect.selectedIndex;
        const metric = metrics[state.selectedIndex];
        const stalls =
            [...PAUSE_METRICS, PAUSE_COUNT].includes(metric) ? listMetrics(groups, STALL_METRICS) : [];
        plots.replaceChildren(...createHeapSizeFigures(groups, metric ? [metric, ...stalls] : []));
    };
    metricSelect.selectedIndex = state.selectedIndex ?? 0;
    metricSelect.onchange = drawPlots;
    drawPlots();

    const details = groups.flatMap(
        group => group.findings.map(text => [`${formatSetting(group)}, heap ${group.heap}: `, text]));
    return [
        createFindingsCard(describeComparison(groups), SCOPE_OF_RUNS),
        ...(details.length ? [createCollapsibleCard("Findings for each setting", createBulletList(details))] :
                             []),
        ...(metrics.length ?
                [
                    createHeading("Against heap size"),
                    createElement("label", "controls", "Show", metricSelect), plots
                ] :
                []),
    ];
}

/** @param {Comparison} comparison */
function createComparisonSection(comparison) {
    const {path, groups, notes, plan, planned_runs: planned, finished_runs: finished} = comparison;
    const settings = groupBy(groups, formatSetting).map(([, group]) => group);
    const minimums =
        comparison.minimum_heaps.map(each => [each.workload, formatNumber(each.heap_mib), each.contender]);
    const title = plan.workers ?
        "Speed-up against workers" :
        `Comparison of ${formatCount(listConfigurations(groups).length, "configuration")}`;
    return createElement(
        "article", "", createElement("h1", "", title),
        createElement("code", "", `${path}  ·  ${formatNumber(finished)} of ${formatCount(planned, "run")}`),
        ...notes.map(createWarning),
        ...(plan.workers ? createScalingParts(groups, plan.workers) : createHeapSizeParts(groups)),
        ...createChapter("Results", ...settings.map(createComparisonTable)), createHeading("The comparison"),
        ...(minimums.length ?
                [createCard("Minimum heaps", createTable(["Workload", "#MiB", "Configuration"], minimums))] :
                []),
        createCollapsibleCard("Plan", createPropertyTable(plan)),
        createCollapsibleCard(
            "Machines and builds",
            ...[...comparison.machines, ...comparison.builds].map(createPropertyTable)));
}

// Lays out one recording, or several side by side.

/** @type {(...figures: HTMLElement[]) => HTMLElement} */
const createFigureGrid = (...figures) => createElement("div", "figure-grid", ...figures);

/** @type {(title: string, ...parts: HTMLElement[]) => HTMLElement[]} */
const createChapter = (title, ...parts) =>
    parts.some(part => part.hasChildNodes()) ? [createHeading(title), ...parts] : [];

/** @type {(recording: Recording) => string} */
const formatTitle = ({header}) => `${header.workload} under ${header.collector}`;

/** @type {(recording: Recording, latencyKind: Latency) => [string, string][]} */
const getSummaryStatistics = (recording, latencyKind) => {
    const {result} = recording;
    const latency = latencyKind.getBuckets(recording);
    return [
        ["Time covered", formatTime(getTimedLength(recording))],
        ["Pauses", formatNumber(getPauseTotals(recording).count)],
        ["Longest pause", recording.worst.length ? formatTime(getPauseTotals(recording).max) : "–"],
        ["Time stopped", formatPercentage(getStoppedFraction(recording))],
        ["Longest stall", formatTime(getStalls(recording).max)],
        ["Total stall", formatTime(getStalls(recording).total)],
        [`${latencyKind.title} at 99.9%`, latency.length ? formatTime(getPercentile(latency, 999)) : "–"],
        [
            "Collector CPU",
            result && result.gc_cpu_ms !== undefined ? formatTime(result.gc_cpu_ms * 1e6) : "–"
        ],
    ];
};

/** @param {Recording} recording */
function createCounterTable({result}) {
    /** @type {(unit: string) => Format} */
    const selectFormatter = unit => unit === "bytes" ? formatSize :
        unit === "ns"                                ? formatTime :
                                                       value => `${formatNumber(value)} ${unit}`;
    const rows = (result && result.counters || [])
                     .map(
                         ({name, help, unit, value}) =>
                             [name,
                              Object.assign(
                                  createElement("span", "", selectFormatter(unit)(value)),
                                  {title: `${formatNumber(value)} ${unit}`}),
                              help,
    ]);
    return rows.length ? [createCard("Counters", createTable(["Counter", "#Value", "Meaning"], rows))] : [];
}

/** @param {Recording} recording */
function createCommandLine({header: {command = [], threads = 0, heap_bytes: heapBytes = 0}}) {
    return createElement(
        "code", "",
        `${command.join(" ")}  ·  ${formatCount(threads, "thread")}, ${formatSize(heapBytes)} heap`);
}

/**
 * @param {Recording} recording
 * @param {HTMLElement[]} distributions The distribution plots that are not shown elsewhere.
 */
function createRecordingParts(recording, distributions) {
    const {path, events, header: {date, machine, build, flags}} = recording;
    const zoom = new Zoom(recording);
    const timeline = createTimelineFigure(recording, zoom);
    const occupancy = createOccupancyPlot(recording, zoom);
    const hasPaused = getTracks(recording, "safepoint").length > 0;
    /** @param {WorstPause} pause */
    const showPause = pause => {
        zoom.showPause(pause);
        timeline.scrollIntoView({block: "center", behavior: "smooth"});
    };
    return [
        createFindingsCard(describeRecording(recording), describeScope(recording)),
        createElement(
            "div", "tiles",
            ...getSummaryStatistics(recording, selectLatency([recording]))
                .map(([name, value]) => createElement("div", "card", name, createElement("b", "", value)))),
        createHeading("Timeline"),
        createElement(
            "div", "", zoom.createControls(), timeline,
            ...(hasPaused ? [createPauseLengthFigure(recording, zoom)] : []), occupancy.figure,
            ...(recording.maps.length ? [createMapFigure(recording, occupancy.setCursor)] : [])),
        ...createChapter(
            "Pauses and latency", createFigureGrid(...distributions, ...createPredictionFigure(recording)),
            ...(recording.worst.length ? [createWorstPauseTable(recording, showPause)] : [])),
        ...createChapter(
            "Where the time went", createFigureGrid(...createBreakdownFigures(recording)),
            ...(recording.phases.length ? [createPhaseTable(recording)] : [])),
        ...createChapter(
            "The run", ...createCounterTable(recording),
            createCollapsibleCard(
                "Machine and build", createPropertyTable({file: path, events, date, ...machine, ...build})),
            createCollapsibleCard("Flags", createPropertyTable(flags || {}))),
    ];
}

/**
 * Labels each recording with its file name, or with its path if the file names are not unique.
 * @param {Recording[]} recordings
 * @returns {Run[]}
 */
function createRuns(recordings) {
    const stems = recordings.map(({path}) => path.replace(/^.*\//s, "").replace(/(.)\.json$/, "$1"));
    const areDistinct = removeDuplicates(stems).length === stems.length;
    const labels = areDistinct ? stems : disambiguateNames(recordings.map(({path}) => path));
    return recordings.map((recording, i) => ({...createLineKey(labels[i], i), recording}));
}

/**
 * Only the selected run is drawn, so that the load time does not depend on the number of runs.
 * @param {Run[]} runs
 * @param {ViewState} state
 */
function createRunSelector(runs, state) {
    const detail = createElement("div", "detail");
    const buttons = runs.map(({label}, i) => createButton(label, () => selectRun(i)));
    /** @param {number} selectedIndex */
    function selectRun(selectedIndex) {
        state.selectedIndex = selectedIndex;
        buttons.forEach((each, i) => each.setAttribute("aria-pressed", String(i === selectedIndex)));
        const {recording} = runs[selectedIndex];
        detail.replaceChildren(
            createElement("p", "", createCommandLine(recording)), ...createRecordingParts(recording, []));
    }
    selectRun(state.selectedIndex ?? 0);
    return [createElement("div", "controls", ...buttons), detail];
}

/** @param {Recording[]} recordings */
function createRecordingsSection(recordings) {
    const runs = createRuns(recordings);
    const warnings = recordings.flatMap(listWarnings).map(createWarning);
    if (runs.length === 1)
        return createElement(
            "article", "", createElement("h1", "", formatTitle(recordings[0])),
            createCommandLine(recordings[0]), ...warnings,
            ...createRecordingParts(recordings[0], createDistributionFigures(runs)));
    const latencyKind = selectLatency(recordings);
    const titles =
        ["Recording", "Run", ...getSummaryStatistics(recordings[0], latencyKind).map(([name]) => `#${name}`)];
    const rows = runs.map(
        ({label, recording}) =>
            [label, formatTitle(recording),
             ...getSummaryStatistics(recording, latencyKind).map(([, value]) => value)]);
    return createElement(
        "article", "", createElement("h1", "", `${runs.length} recordings`), ...warnings,
        createFindingsCard(describeRunDifferences(runs), SCOPE_OF_RUNS),
        createCard("Side by side", createTable(titles, rows)),
        createFigureGrid(...createDistributionFigures(runs)), createHeading("One at a time"),
        ...createRunSelector(runs, getViewState(recordings)));
}

// Breaks down time by phase and by worker, and lists the longest pauses.

const BAR_HEIGHT = 24;
const NO_STEP = "no step";

/** @type {(recording: Recording, ...kinds: Phase["kind"][]) => Phase[]} */
const getPhases = (recording, ...kinds) => kinds.flatMap(
    kind => recording.phases.filter(phase => phase.kind === kind).sort((a, b) => b.total - a.total));

/** @type {(recording: Recording, pause: Phase) => Phase[]} */
const getSteps = (recording, pause) => recording.phases.filter(
    step => pause.kind === "pause" && step.kind === "step" && step.parent === pause.name);

/** @type {(bar: Bar) => number} */
const sumBarParts = bar => d3.sum(bar.parts, part => part.value);

/**
 * @param {string} title
 * @param {string} explanation
 * @param {Bar[]} bars
 */
function createBarFigure(title, explanation, bars) {
    if (!bars.length) return [];
    const names = groupBy(bars.flatMap(bar => bar.parts), part => part.name)
                      .filter(([name]) => name !== NO_STEP)
                      .sort((a, b) => d3.sum(b[1], part => part.value) - d3.sum(a[1], part => part.value))
                      .map(([name]) => name);
    /** @type {(name: string) => string} */
    const getColour = name => name === NO_STEP ? "#b9c0ca" : createColourScale(names)(name);
    const layout = getRowLayout(plotWidths.half, 450);
    const rowHeight = BAR_HEIGHT + layout.labelHeight;
    const plot = new Plot(
        title, explanation, {...layout, height: bars.length * rowHeight, keys: createKeys(names, getColour)});
    const x = plot.drawAxis(
        "bottom", createAxisFromZero("Total time", 1.1 * (d3.max(bars, sumBarParts) || 0), TIME_UNITS));
    bars.forEach(({label, parts}, row) => {
        plot.drawRowLabel(label, row * rowHeight, BAR_HEIGHT);
        const top = row * rowHeight + layout.labelHeight;
        let left = 0;
        for (const {name, value} of parts) {
            plot.body.append("rect").attr(
                {x: left, y: top + 4, width: x(value), height: BAR_HEIGHT - 8, fill: getColour(name)});
            left += x(value);
        }
        plot.body.append("text")
            .attr({"x": left + 5, "y": top + 16, "fill": MUTED_COLOUR, "font-size": 11})
            .text(formatTime(sumBarParts({label, parts})));
    });
    plot.setTooltip((_, y) => {
        const bar = bars[Math.floor(y / rowHeight)];
        return bar ?
            [bar.label, ...bar.parts.map(part => `${part.name}: ${formatTime(part.value)}`)].join("\n") :
            "";
    });
    return [plot.figure];
}

/** @type {(recording: Recording, phase: Phase) => string} */
const getPhaseLabel = ({names}, {kind, name}) => kind === "stop" ? "time to safepoint" :
    kind === "safepoint"                                         ? "all pauses" :
                                                                   names[name];

/** @type {(recording: Recording, kind: SpanKind) => Bar[]} */
const createWorkerBars = ({workers, names}, kind) =>
    groupBy(workers.filter(row => row.kind === kind), row => row.worker)
        .sort((a, b) => a[0] - b[0])
        .map(([worker, rows]) => ({
                 label: `worker ${worker}`,
                 parts: rows.sort((a, b) => a.name - b.name)
                            .map(row => ({name: names[row.name], value: row.total})),
             }));

/** @param {Recording} recording */
function createBreakdownFigures(recording) {
    const stopped = getPhases(recording, "pause", "stop").map(phase => {
        const parts =
            getSteps(recording, phase).map(step => ({name: recording.names[step.name], value: step.total}));
        const rest = Math.max(phase.total - d3.sum(parts, part => part.value), 0);
        return {label: getPhaseLabel(recording, phase), parts: [...parts, {name: NO_STEP, value: rest}]};
    });
    const running = getPhases(recording, "concurrent", "handshake", "stall")
                        .map(phase => ({
                                 label: getPhaseLabel(recording, phase),
                                 parts: [{name: phase.kind, value: phase.total}],
                             }));
    return [
        ...createBarFigure(
            "Stopped, by phase", "Total time of each pause phase, by step. Grey is time outside any step.",
            stopped),
        ...createBarFigure(
            "Concurrent work and stalls",
            "Phases and stalls may overlap. Stall time is summed over all mutators.", running),
        ...createBarFigure(
            "Pauses, by worker", "Busy time of each worker during pauses.",
            createWorkerBars(recording, "part")),
        ...createBarFigure(
            "Tasks, by worker", "Time that each worker spent in parallel tasks.",
            createWorkerBars(recording, "task")),
    ];
}

/** @param {Recording} recording */
function createPhaseTable(recording) {
    const phases = getPhases(recording, "safepoint", "stop", "pause", "concurrent", "handshake", "stall");
    const rows =
        phases.flatMap(phase => [phase, ...getSteps(recording, phase)])
            .map(
                phase =>
                    [createElement(
                         "span", phase.kind === "step" ? "inner" : "", getPhaseLabel(recording, phase)),
                     phase.kind === "stop" || phase.kind === "safepoint" ? "" : phase.kind,
                     formatNumber(phase.count),
                     ...[phase.total, phase.median, phase.p99, phase.max].map(formatTime),
    ]);
    return createCollapsibleCard(
        "Every phase", createCaption("Medians and 99th percentiles are overestimated by at most 1/32."),
        createTable(["Phase", "Kind", "#Count", "#Total", "#Median", "#99%", "#Longest"], rows));
}

/**
 * A pause may hold several collections. Returns its longest step, which may be in any of them; the heap usage
 * around all of them; and the longest part and the total worker time of its longest phase.
 * @param {WorstPause} pause
 */
function analysePause(pause) {
    /** @type {(kind: SpanKind, getKey: (content: Content) => unknown) => Content[]} */
    const sumLengths = (kind, getKey) =>
        groupBy(pause.contents.filter(each => each.kind === kind), getKey)
            .map(([, all]) => ({...all[0], length: d3.sum(all, each => each.length)}));
    const steps = sumLengths("step", ({gc, parent, name}) => `${gc} ${parent} ${name}`);
    const parts = sumLengths("part", ({parent, name}) => `${parent} ${name}`)
                      .filter(each => each.parent === pause.name);
    const phases = pause.contents.filter(each => each.kind === "pause");
    const outerPhases = phases.some(each => !each.parent) ? phases.filter(each => !each.parent) : phases;
    return {
        collectionCount: removeDuplicates(phases.map(each => each.gc).filter(gc => gc >= 0)).length,
        usage: phases.length ? [outerPhases[0].before || 0, outerPhases[outerPhases.length - 1].after || 0] :
                               undefined,
        step: findMaxBy(steps, each => each.length),
        part: findMaxBy(parts, each => each.length),
        partsLength: d3.sum(parts, each => each.length),
    };
}

/**
 * Names the step's phase too, unless that is the longest phase of `pause`.
 * @type {(names: string[], pause: WorstPause, step: Content) => string}
 */
const formatStepName = (names, pause, {name, parent}) =>
    parent === pause.name ? names[name] : `${names[name]} (in ${names[parent]})`;

/**
 * @param {Recording} recording
 * @param {(pause: WorstPause) => void} showPause
 */
function createWorstPauseTable(recording, showPause) {
    const {worst, names, threads} = recording;
    const rows = worst.map(pause => {
        const {collectionCount, usage, step} = analysePause(pause);
        return [
            createButton(formatTimestamp(pause.start), () => showPause(pause)),
            formatTime(pause.length),
            names[pause.name] + (collectionCount > 1 ? ` (of ${collectionCount} collections)` : ""),
            names[pause.cause],
            step ? `${formatStepName(names, pause, step)}, ${formatTime(step.length)}` : "",
            usage ? usage.map(formatSize).join(" → ") : "",
            formatTime(pause.stop),
            pause.last === null ? "" : threads[pause.last],
        ];
    });
    const titles =
        ["At", "#Length", "Phase", "Cause", "Longest step", "#Heap in use", "#To safepoint", "Last to stop"];
    return createCard(
        "The longest pauses",
        createCaption(`Select a pause to show it on the timeline. ${formatStalls(getStalls(recording))}`),
        createTable(titles, rows));
}

// Plots the spans of each phase and thread, and the pause lengths, against time.

const LANE_HEIGHT = 19;
const MIN_DIVIDED_TASK_WIDTH = 16;
const PAUSE_PALETTE = ["#d55e00", "#a8326e", "#6b4fa0", "#8c6d31", "#e0857b", "#7f1d1d", "#cc79a7"];
const STOPPED = "#3b4454";
const CONCURRENT = "#0072b2";
const HANDSHAKE = "#56b4e9";
const STALL = "#f0c05a";
const PAUSE_TASK = "#009e73";
const PART_PALETTE = ["#e6007e", "#6b4fa0", "#00563f", "#9aa3af", "#8c6d31"];

/** @type {(recording: Recording, kind: SpanKind) => Track[]} */
const getTracks = (recording, kind) => recording.tracks.filter(track => track.kind === kind);

/** @type {(recording: Recording, ...kinds: SpanKind[]) => string[]} */
const getSpanNames = (recording, ...kinds) =>
    removeDuplicates(
        kinds.flatMap(kind => getTracks(recording, kind)).flatMap(track => track.marks.map(mark => mark[2])))
        .map(name => recording.names[name]);

/** @type {(recording: Recording) => (name: string) => string} */
const createPauseColourScale = recording =>
    createColourScale(getSpanNames(recording, "pause", "safepoint"), PAUSE_PALETTE);

/** @type {(marks: Mark[], from: number, to: number) => Mark[]} */
const getMarksWithin = (marks, from, to) =>
    marks.filter(([start, length]) => start <= to && start + length >= from);

/** @type {(mark: Mark) => number} */
const getLongestLength = ([, length, , , aggregate]) => aggregate ? aggregate[2] : length;

/**
 * @param {Recording} recording
 * @param {SpanKind} kind
 * @param {Mark} mark
 */
function describeMark({names}, kind, [start, length, name, gc, aggregate, {cause, worker, parts} = {}]) {
    const subject =
        `${kind === "safepoint" ? "world stopped" : kind}: ${names[name]}${gc < 0 ? "" : `, GC(${gc})`}`;
    const lines = aggregate ?
        [
            `${formatCount(aggregate[0], "span")}, ${formatTime(aggregate[1])} in total, from ${
                formatTimestamp(start)}`,
            `The longest took ${formatTime(aggregate[2])} (${subject})`,
        ] :
        [subject, `${formatTime(length)} at ${formatTimestamp(start)}`];
    if (cause) lines.push(`cause: ${names[cause]}`);
    if (parts)
        lines.push(`worker ${worker}:`, ...parts.map(([part, busy]) => `${names[part]} ${formatTime(busy)}`));
    return lines.join("\n");
}

/** @type {(mark: Mark) => [Name, number][]} */
const getParts = mark => mark[5]?.parts ?? [];

/**
 * Phases come first. A thread has one lane, for both its stalls and its tasks.
 * @param {Recording} recording
 * @returns {{label: string, tracks: Track[]}[]}
 */
function createLanes({tracks, names, threads}) {
    /** @type {(track: Track) => string} */
    const getLabel = ({kind, name, thread, others}) => {
        if (others) return `${kind}: ${formatCount(others, "other")}`;
        if (thread !== undefined) return threads[thread];
        return name !== undefined ? names[name] : kind === "step" ? "steps of pauses" : "world stopped";
    };
    /** @type {(isThreadLane: boolean) => {label: string, tracks: Track[]}[]} */
    const selectLanes = isThreadLane =>
        groupBy(
            tracks.filter(track => ["stall", "task"].includes(track.kind) === isThreadLane),
            track => track.thread === undefined ? track : track.thread)
            .map(([, shared]) => ({label: getLabel(shared[0]), tracks: shared}));
    return [
        ...selectLanes(false),
        ...selectLanes(true).sort((a, b) => a.label.localeCompare(b.label, "en", {numeric: true}))
    ];
}

/**
 * Aggregates and spans narrower than two pixels are summed per pixel. A pixel's opacity increases with its
 * coverage, so that many short pauses do not look like one long pause.
 * @param {Plot} plot
 * @param {d3.Scale} x
 * @param {Mark[]} marks
 * @param {{top: number, height: number, names: string[], getColour: (name: string) => string}} style
 */
function drawMarks(plot, x, marks, {top, height, names, getColour}) {
    const nsPerPixel = x.invert(1) - x.invert(0);
    const filled = new Float64Array(plot.width);
    /** @type {Mark[]} */
    const longest = [];
    /** @type {Mark[]} */
    const wide = [];
    for (const mark of getMarksWithin(marks, ...x.domain())) {
        const [start, length, , , aggregate] = mark;
        if (!aggregate && length >= 2 * nsPerPixel) {
            wide.push(mark);
            continue;
        }
        const [first, last] = [Math.floor(x(start)), Math.floor(x(start + length))];
        for (let pixel = Math.max(first, 0); pixel <= Math.min(last, plot.width - 1); pixel++) {
            filled[pixel] += (aggregate ? aggregate[1] : length) / nsPerPixel / (last - first + 1);
            if (!longest[pixel] || getLongestLength(mark) > getLongestLength(longest[pixel]))
                longest[pixel] = mark;
        }
    }
    const pixelColumns =
        longest.flatMap((mark, pixel) => [{
                            pixel,
                            fill: getColour(names[mark[2]]),
                            opacity: 0.3 + 0.7 * Math.round(8 * Math.min(filled[pixel], 1)) / 8,
                        }]);
    for (const [, group] of groupBy(pixelColumns, ({fill, opacity}) => `${fill} ${opacity}`)) {
        const d = group.map(({pixel}) => `M${pixel},${top}h1v${height}h-1z`).join("");
        plot.body.append("path").attr({d, fill: group[0].fill, opacity: group[0].opacity});
    }
    // Draw outer spans first, so that they do not cover inner spans.
    for (const [start, length, name] of wide.sort((a, b) => b[1] - a[1])) {
        const left = Math.max(x(start), -2);
        const width = Math.min(x(start + length), plot.width + 2) - left;
        const fill = getColour(names[name]);
        plot.body.append("rect").attr(
            {x: left.toFixed(2), y: top, width: width.toFixed(2), height, rx: 1.5, fill});
        if (height > 10 && width > names[name].length * LETTER_WIDTH + 8)
            plot.body.append("text")
                .attr({
                    "x": left + 5,
                    "y": top + 11,
                    "font-size": 11,
                    "fill": fill === STALL ? TEXT_COLOUR : "#fff"
                })
                .text(names[name]);
    }
}

/**
 * Divides each task that is wide enough among its parts. A worker alternates between parts, and a recording
 * has only their totals, so a part's position does not show when it ran.
 * @param {Plot} plot
 * @param {d3.Scale} x
 * @param {Mark[]} marks
 * @param {{top: number, height: number, names: string[], getColour: (name: string) => string}} style
 */
function drawParts(plot, x, marks, {top, height, names, getColour}) {
    for (const mark of getMarksWithin(marks, ...x.domain())) {
        const [start, length, , , aggregate] = mark;
        if (aggregate || x(start + length) - x(start) < MIN_DIVIDED_TASK_WIDTH) continue;
        // The parts of worker 0 include reference processing, which follows its task.
        const factor = Math.min(length / d3.sum(getParts(mark), ([, busy]) => busy), 1);
        let time = start;
        for (const [name, busy] of getParts(mark)) {
            const [left, right] =
                [time, time + busy * factor].map(each => Math.min(Math.max(x(each), 0), plot.width));
            plot.body.append("rect").attr(
                {class: "part", x: left, y: top, width: right - left, height, fill: getColour(names[name])});
            time += busy * factor;
        }
    }
}

/**
 * @param {Recording} recording
 * @param {Zoom} zoom
 */
function createTimelineFigure(recording, zoom) {
    const lanes = createLanes(recording);
    const isThinned = recording.tracks.some(track => track.marks.some(mark => mark[4]));
    /** @type {Record<string, (name: string) => string>} */
    const colours = {
        safepoint: () => STOPPED,
        pause: createPauseColourScale(recording),
        step: createColourScale(
            getSpanNames(recording, "step"), ["#6b7a90", "#b0703c", "#5c8a7a", "#8f6f9e", "#a85f5f"]),
        concurrent: () => CONCURRENT,
        handshake: () => HANDSHAKE,
        stall: () => STALL,
        task: name => name === "pause" ? PAUSE_TASK : CONCURRENT,
    };
    const partNames = removeDuplicates(getTracks(recording, "task")
                                           .flatMap(track => track.marks)
                                           .flatMap(getParts)
                                           .map(([name]) => recording.names[name]));
    const getPartColour = createColourScale(partNames, PART_PALETTE);
    const keys = [
        {label: "world stopped", colour: STOPPED},
        {label: "concurrent work", colour: CONCURRENT},
        {label: "handshake", colour: HANDSHAKE},
        {label: "mutator stalled", colour: STALL},
        {label: "worker in a pause", colour: PAUSE_TASK},
        ...createKeys(partNames, getPartColour),
    ];
    const downsamplingText = isThinned ?
        " The longest spans, and those around the longest pauses, are drawn individually; " +
            "the others are summed over short intervals." :
        "";
    const partsText =
        partNames.length ? " Zoom in to see each worker's total time on each part of a pause." : "";
    const layout = getTimeLayout();
    const rowHeight = LANE_HEIGHT + layout.labelHeight;
    const plot = new Plot(
        "Phases and threads",
        `Where spans are narrower than a pixel, a darker mark means higher coverage.${partsText}${
            downsamplingText}`,
        {...layout, height: Math.max(lanes.length, 1) * rowHeight, keys});
    zoom.attachPlot(plot, x => {
        lanes.forEach(({label, tracks}, i) => {
            plot.drawRowLabel(label, i * rowHeight, LANE_HEIGHT);
            plot.axes.append("path").attr({d: `M0,${i * rowHeight}h${plot.width}`, stroke: "#eef0f3"});
            for (const {kind, marks} of tracks) {
                const height = kind === "task" ? 7 : LANE_HEIGHT - 4;
                const style = {top: (i + 1) * rowHeight - 2 - height, height, names: recording.names};
                drawMarks(plot, x, marks, {...style, getColour: colours[kind]});
                if (kind === "task") drawParts(plot, x, marks, {...style, getColour: getPartColour});
            }
        });
        plot.setTooltip((left, top) => {
            const lane = lanes[Math.floor(top / rowHeight)];
            return (lane ? lane.tracks : [])
                .flatMap(({kind, marks}) => {
                    const under =
                        findMaxBy(getMarksWithin(marks, x.invert(left), x.invert(left)), mark => -mark[1]);
                    const mark = under ||
                        findMaxBy(getMarksWithin(marks, x.invert(left - 3), x.invert(left + 3)),
                                  getLongestLength);
                    return mark ? [describeMark(recording, kind, mark)] : [];
                })
                .join("\n");
        });
    });
    return plot.figure;
}

/**
 * @param {Recording} recording
 * @param {Zoom} zoom
 */
function createPauseLengthFigure(recording, zoom) {
    const marks = getTracks(recording, "safepoint").flatMap(track => track.marks);
    const getColour = createPauseColourScale(recording);
    const plot = new Plot(
        "Length of each pause",
        "Time from the safepoint request until mutators resume, coloured by the longest phase. " +
            `Where pauses overlap on screen, only the longest is drawn. ${
                formatStalls(getStalls(recording))}`,
        {...getTimeLayout(), height: 130, keys: createKeys(getSpanNames(recording, "safepoint"), getColour)});
    const {logarithmicAxes} = getViewState(recording);
    const redrawPlot = zoom.attachPlot(plot, x => {
        const visible = getMarksWithin(marks, ...x.domain());
        const y = plot.drawAxis(
            "left",
            createValueAxis("Pause", visible.map(getLongestLength), TIME_UNITS, logarithmicAxes[plot.title]));
        const points =
            groupBy(visible, mark => `${Math.round(x(mark[0]) / 2)} ${mark[2]}`).map(([, nearby]) => {
                const mark = findMaxBy(nearby, getLongestLength) || nearby[0];
                /** @type {Range2} */
                const position = [x(mark[0]), y(getLongestLength(mark))];
                const colour = getColour(recording.names[mark[2]]);
                plot.drawLine([[position[0], plot.height], position], {label: "", colour}, 1).attr({
                    opacity: 0.45
                });
                plot.drawDot(position, colour, visible.length > 200 ? 1.8 : 3);
                return {position, getText: () => describeMark(recording, "safepoint", mark)};
            });
        plot.setNearestPointTooltip(points);
    });
    plot.addLogarithmicToggle(logarithmicAxes, redrawPlot);
    return plot.figure;
}

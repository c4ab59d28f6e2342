// Renders a comparison of worker counts: the overall speed-up, and that of each phase of each configuration.

/** @type {[Measure["kind"], string][]} */
const PHASE_KINDS = [["pause", "Pauses"], ["step", "Steps of pauses"], ["concurrent", "Concurrent phases"]];

/** @type {Key} */
const IDEAL = {
    label: "ideal",
    colour: "#9aa3af",
    dashes: "1 3"
};

/** @type {Key} */
const OVERSUBSCRIBED = {
    label: "more threads than CPUs",
    colour: "#e69f001f"
};

/** @type {{format: Format}} */
const AS_RATIO = {
    format: ratio => `${ratio.toFixed(2)}×`
};

/** @type {{format: Format}} */
const AS_FRACTION = {
    format: fraction => fraction.toFixed(2)
};

/** @type {(group: Group) => string} */
const formatHeapSetting = group => `${formatSetting(group)}, heap ${group.heap}`;

/**
 * Returns the point with the most workers that is not oversubscribed.
 * @type {(measure: Measure) => Speedup | undefined}
 */
const findWidestPoint = ({points}) => points.filter(point => point.serial_fraction).pop();

/**
 * Both axes are logarithmic, so ideal speed-up is a straight line, and slow-downs are equally visible.
 * @type {(low: number, high: number) => Axis}
 */
const createSpeedupAxis = (low, high) => {
    const [min, max] = [low / 1.1, high * 1.1];
    const first = Math.floor(Math.log2(min));
    const span = Math.ceil(Math.log2(max)) - first + 1;
    const powers = d3.range(span).map(i => first + i).filter(power => power % Math.ceil(span / 12) === 0);
    const steps = max / min < 4 ? [1, 1.25, 1.5] : max / min < 16 ? [1, 1.5] : [1];
    const ticks = powers.flatMap(power => steps.map(step => step * 2 ** power));
    return {
        scale: d3.scale.log().domain([min, max]),
        title: "Speed-up over one worker",
        ticks: ticks.filter(tick => tick >= min && tick <= max),
        format: ratio => ratio < 0.1 ? `1/${formatRounded(1 / ratio)}` : `${formatRounded(ratio)}×`,
    };
};

/**
 * @param {string} title
 * @param {number[]} workerCounts
 * @param {Measure[]} measures
 */
function createSpeedupFigure(title, workerCounts, measures) {
    const keys = measures.map(({name}, i) => createLineKey(name, i));
    const all = measures.flatMap(({points}) => points);
    const estimates = all.filter(point => point.workers > 1).map(point => point.speedup);
    const minOversubscribed = d3.min(all.filter(point => point.oversubscribed), point => point.workers);
    const plot = new Plot(
        title, describeErrorBars(estimates),
        {keys: [...keys, IDEAL, ...(minOversubscribed ? [OVERSUBSCRIBED] : [])]});
    const max = workerCounts[workerCounts.length - 1];
    const margin = max ** 0.1;
    const scale = d3.scale.log().domain([1 / margin, max * margin]);
    const x = plot.drawAxis("bottom", {scale, title: "Workers", ticks: workerCounts, format: formatNumber});
    const y = plot.drawAxis(
        "left",
        createSpeedupAxis(
            Math.min(1, ...estimates.map(({low}) => low)),
            Math.max(max, ...estimates.map(({high}) => high))));
    if (minOversubscribed) {
        const left = minOversubscribed > 1 ?
            x(Math.sqrt(minOversubscribed * workerCounts[workerCounts.indexOf(minOversubscribed) - 1])) :
            0;
        plot.body.append("rect").attr({
            class: "oversubscribed",
            x: left,
            width: plot.width - left,
            height: plot.height,
            fill: OVERSUBSCRIBED.colour
        });
    }
    plot.drawLine([[x(1), y(1)], [x(max), y(max)]], IDEAL);

    plot.setNearestPointTooltip(measures.flatMap(({name, points}, i) => {
        const drawn = points.map(({workers, ms, speedup}) => {
            /** @type {Range2} */
            const position =
                [x(workers) + (workers > 1 ? getSeriesOffset(i, measures.length) : 0), y(speedup.median)];
            /** @type {Range2} */
            const errorBar = [y(speedup.low), y(speedup.high)];
            if (workers > 1) plot.drawEstimate(position, errorBar, keys[i].colour);
            const values = [formatTime(ms * 1e6), ...describeEstimate(speedup, AS_RATIO)].join(", ");
            return {
                position,
                errorBar,
                getText: () => `${name} with ${formatCount(workers, "worker")}\n${values}`
            };
        });
        plot.drawLine(drawn.map(({position}) => position), keys[i], 1.6);
        return drawn;
    }));
    return plot.figure;
}

/**
 * @param {Series} series
 * @param {number[]} workerCounts
 */
function createSpeedupTable({contender, measures}, workerCounts) {
    const rows = measures.map(measure => {
        const widest = findWidestPoint(measure);
        const speedups = workerCounts.slice(1).map(workers => {
            const point = measure.points.find(each => each.workers === workers);
            return point ? createElement(
                               "span", "", point.oversubscribed ? "* " : "",
                               createEstimateCell(point.speedup, AS_RATIO)) :
                           "";
        });
        return [
            createElement("span", measure.kind === "step" ? "inner" : "", measure.name),
            formatTime(measure.points[0].ms * 1e6), ...speedups,
            widest ? createEstimateCell(widest.serial_fraction, AS_FRACTION) : "",
            widest ? String(widest.workers) : ""
        ];
    });
    const titles = workerCounts.map(workers => `#${formatCount(workers, "worker")}`);
    return createCard(
        `Speed-up of ${contender}`,
        createCaption(
            "A phase's time is its mean length, and * marks where threads outnumbered CPUs. The serial " +
            "fraction is Karp and Flatt's: 0 is ideal, 1 is no gain, and more is a loss."),
        createTable(["Phase", ...titles, "#Serial fraction", "#At workers"], rows));
}

/**
 * @param {Group} group
 * @param {number[]} workerCounts
 */
function describeScaling(group, workerCounts) {
    return (group.scaling || []).flatMap(({contender, measures}, seriesIndex) => {
        const pauses = measures.find(({name}) => name === "total pause");
        const point = pauses && findWidestPoint(pauses);
        if (!point || !point.serial_fraction) return [];
        const [speedup, interval] = describeEstimate(point.speedup, AS_RATIO);
        const fraction = AS_FRACTION.format(point.serial_fraction.median);
        const {metrics} =
            group.cells[seriesIndex * workerCounts.length + workerCounts.indexOf(point.workers)];
        const [max, total] = [metrics.stall_max_ms, metrics.stall_total_ms];
        return [[
            `${formatHeapSetting(group)}: `,
            ...emphasiseValues`the pauses of ${contender} were ${speedup} as fast`,
            ` (${interval}) with ${point.workers} workers, a serial fraction of ${fraction}. `,
            max && total ? formatStalls({max: max.median * 1e6, total: total.median * 1e6}) : "",
        ]];
    });
}

/**
 * @param {Group} group
 * @param {number[]} workerCounts
 */
function createScalingChapters(group, workerCounts) {
    const measured = (group.scaling || []).filter(({measures}) => measures.length);
    /** @type {(title: string, measures: Measure[]) => HTMLElement[]} */
    const createFigures = (title, measures) => measures.length ?
        [createSpeedupFigure(`${title}: ${formatHeapSetting(group)}`, workerCounts, measures)] :
        [];
    const overall = ["Total pause", "Wall time"].flatMap(title => {
        const matching = measured.flatMap(
            ({contender, measures}) => measures.filter(({name}) => name === title.toLowerCase())
                                           .map(measure => ({...measure, name: contender})));
        return createFigures(title, matching);
    });
    const phases = measured.flatMap(series => {
        const figures = PHASE_KINDS.flatMap(
            ([kind, title]) => createFigures(
                `${title} of ${series.contender}`, series.measures.filter(each => each.kind === kind)));
        return createChapter(
            `Phases of ${series.contender}`, createFigureGrid(...figures),
            createSpeedupTable(series, workerCounts));
    });
    return [
        ...createChapter(`Speed-up on ${formatHeapSetting(group)}`, createFigureGrid(...overall)), ...phases
    ];
}

/**
 * @param {Group[]} groups
 * @param {number[]} workerCounts
 */
function createScalingParts(groups, workerCounts) {
    const findings =
        [...groups.flatMap(group => describeScaling(group, workerCounts)), ...describeFailures(groups)];
    return [
        createFindingsCard(
            findings.length ? findings : [["No pause was timed with several workers and a CPU for each."]],
            SCOPE_OF_RUNS),
        ...groups.flatMap(group => createScalingChapters(group, workerCounts)),
    ];
}

// Distributions over the timed part, with a curve for each recording.

/** @type {(histogram?: Bucket[]) => Bucket[]} */
const convertBucketsToNs = (histogram = []) => histogram.map(([us, count]) => [us * 1e3, count]);

/** @type {Latency} */
const MEASURED_LATENCY = {
    title: "Latency",
    explanation: "Latencies as measured by the workload.",
    getBuckets: ({result}) => convertBucketsToNs(result?.latency),
};

/** @type {Latency} */
const METERED_LATENCY = {
    title: "Metered latency",
    explanation: "From when each sample was due, at the run's --rate or else at its mean rate.",
    // With --rate the two latencies are equal, so a result without `metered_latency` has it too.
    getBuckets: ({result}) =>
        convertBucketsToNs(result?.metered_latency ?? (result?.rate ? result.latency : [])),
};

/**
 * The two kinds of latency are not comparable, so one column or plot uses the same kind for all `recordings`.
 * @type {(recordings: Recording[]) => Latency}
 */
const selectLatency = recordings =>
    recordings.some(({result}) => result?.metered_latency) ? METERED_LATENCY : MEASURED_LATENCY;

/** @type {(buckets: Bucket[]) => number} */
const countSamples = buckets => d3.sum(buckets, ([, count]) => count);

/** @type {(buckets: Bucket[], perMille: number) => number} */
const getPercentile = (buckets, perMille) => {
    let rank = Math.ceil(countSamples(buckets) * perMille / 1000);
    return (buckets.find(([, count]) => (rank -= count) <= 0) || [0])[0];
};

/** @type {Format} */
const formatPercentile = oneIn => `${formatNumber(100 - 100 / oneIn)}%`;

/**
 * The x coordinate is 1 / (1 - quantile): at x = 100, one sample in 100 is at least as long as y.
 * @param {Bucket[]} buckets
 * @returns {Range2[]}
 */
function computePercentilePoints(buckets) {
    const total = countSamples(buckets);
    let longer = total;
    return buckets.flatMap(([bound, count]) => {
        const from = total / longer;
        longer -= count;
        return [[from, Math.max(bound, 1)], [total / Math.max(longer, 1), Math.max(bound, 1)]];
    });
}

/**
 * @param {string} title
 * @param {string} explanation
 * @param {Curve[]} curves
 * @param {(points: Range2[]) => [Axis, Axis]} createAxes
 * @param {(point: Range2) => string} describe
 */
function createCurveFigure(title, explanation, curves, createAxes, describe) {
    const drawn = curves.filter(curve => curve.points.length);
    if (!drawn.length) return [];
    const missing = curves.filter(curve => !curve.points.length).map(curve => curve.label);
    const plot = new Plot(
        title, missing.length ? `${explanation} No data for ${missing.join(", ")}.` : explanation,
        {keys: curves.length > 1 ? drawn : []});
    const [xAxis, yAxis] = createAxes(drawn.flatMap(curve => curve.points));
    const [x, y] = [plot.drawAxis("bottom", xAxis), plot.drawAxis("left", yAxis)];
    plot.setNearestPointTooltip(drawn.flatMap(curve => {
        /** @type {Range2[]} */
        const positions = curve.points.map(point => [x(point[0]), y(point[1])]);
        plot.drawLine(positions, curve);
        plot.drawDot(positions[positions.length - 1], curve.colour);
        return positions.map(
            (position, i) => ({position, getText: () => `${curve.label}\n${describe(curve.points[i])}`}));
    }));
    return [plot.figure];
}

/**
 * @param {string} subject
 * @param {string} explanation
 * @param {Run[]} runs
 * @param {(recording: Recording) => Bucket[]} getBuckets
 */
function createPercentileFigure(subject, explanation, runs, getBuckets) {
    /** @type {(points: Range2[]) => [Axis, Axis]} */
    const createAxes = points => {
        const decades = Math.max(Math.ceil(Math.log10(d3.max(points, point => point[0]) || 1)), 1);
        const powers = d3.range(decades + 1).filter(i => decades < 7 || i % 2 === 0).map(i => 10 ** i);
        const scale = d3.scale.log().domain([1, 10 ** decades]);
        return [
            {
                scale,
                title: "Percentile",
                ticks: decades < 5 && plotWidths.half > 450 ? [2, ...powers] : powers,
                format: formatPercentile
            },
            createLogTimeAxis(subject, points.map(point => point[1])),
        ];
    };
    return createCurveFigure(
        `${subject} percentiles`, `${explanation} The dot marks the maximum.`,
        runs.map(run => ({...run, points: computePercentilePoints(getBuckets(run.recording))})), createAxes,
        ([oneIn, ns]) => `1 in ${formatRounded(oneIn)}: ${formatTime(ns)}`);
}

/** @param {Run[]} runs */
function createUtilisationFigure(runs) {
    /** @type {(points: Range2[]) => [Axis, Axis]} */
    const createAxes = points =>
        [createLogTimeAxis("Window", points.map(point => point[0])),
         {
             scale: d3.scale.linear(),
             title: "Utilisation",
             ticks: [0, 0.25, 0.5, 0.75, 1],
             format: formatPercentage
         },
    ];
    return createCurveFigure(
        "Minimum mutator utilisation",
        "The minimum fraction of any window in which a mutator was not paused, stalled or assisting.",
        runs.map(run => ({...run, points: run.recording.utilisation})), createAxes,
        ([length, fraction]) => `at least ${formatPercentage(fraction)} of any ${formatTime(length)}`);
}

/** @param {Run[]} runs */
function createDistributionFigures(runs) {
    const recordings = runs.map(run => run.recording);
    const stalls =
        runs.length === 1 ? formatStalls(getStalls(recordings[0])) : "The table above has the stalls.";
    const lacksMetered = recordings.some(each => each.result && !METERED_LATENCY.getBuckets(each).length);
    const latencies =
        removeDuplicates([selectLatency(recordings), ...(lacksMetered ? [MEASURED_LATENCY] : [])]);
    return [
        ...createPercentileFigure(
            "Pause", `All stop-the-world pauses in the timed part. ${stalls}`, runs,
            recording => recording.pauses),
        ...latencies.flatMap(
            ({title, explanation, getBuckets}) =>
                createPercentileFigure(title, explanation, runs, getBuckets)),
        ...createUtilisationFigure(runs),
    ];
}

/** @param {Recording} recording */
function createPredictionFigure(recording) {
    const {names, predictions: {points, count}} = recording;
    if (!points.length) return [];
    const getColour = createPauseColourScale(recording);
    const exact = {label: "as predicted", colour: MUTED_COLOUR, dashes: "5 3"};
    const sampling = points.length < count ?
        ` ${formatNumber(points.length)} of ${formatNumber(count)} are drawn, ` +
            "including the largest errors." :
        "";
    const plot = new Plot(
        "Predicted against actual pauses", `A pause above the line took longer than predicted.${sampling}`,
        {keys: [exact, ...createKeys(removeDuplicates(points.map(point => names[point[2]])), getColour)]});
    const times = points.flatMap(([predicted, actual]) => [predicted, actual]);
    const x = plot.drawAxis("bottom", createLogTimeAxis("Predicted", times));
    const y = plot.drawAxis("left", createLogTimeAxis("Actual", times));
    plot.drawLine([[0, plot.height], [plot.width, 0]], exact, 1);
    plot.setNearestPointTooltip(points.map(([predicted, actual, name]) => {
        /** @type {Range2} */
        const position = [x(predicted), y(Math.max(actual, 1))];
        plot.drawDot(position, getColour(names[name])).attr({opacity: points.length > 200 ? 0.35 : 0.7});
        return {
            position,
            getText: () => `${names[name]}\npredicted ${formatTime(predicted)}, took ${formatTime(actual)}`
        };
    }));
    return [plot.figure];
}

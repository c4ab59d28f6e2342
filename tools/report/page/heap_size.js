// Plots a metric of a comparison against heap size.

/** The distance in pixels that two heap sizes need for their labels and their error bars. */
const MIN_SIZE_DISTANCE = 20;

/** A metric's axis starts as logarithmic if its positive medians differ by more than this factor. */
const MAX_LINEAR_RATIO = 100;

/**
 * Returns an axis that is linear if that separates the `sizes`, else logarithmic, else evenly spaced. Its
 * scale takes `coordinates`, of which there is one for each size.
 * @param {number[]} sizes In MiB, ascending and distinct.
 * @param {number} width
 * @returns {{axis: Axis, coordinates: number[], minDistance: number}}
 */
function createHeapAxis(sizes, width) {
    /** @type {(title: string, coordinates: number[]) => ReturnType<typeof createHeapAxis>} */
    const createCandidate = (title, coordinates) => {
        const [first, last] = [coordinates[0], coordinates[sizes.length - 1]];
        const margin = (last - first) / 10 || 1;
        const scale = d3.scale.linear().domain([first - margin, last + margin]).range([0, width]);
        /** @type {Format} */
        const format = tick => formatRounded(sizes[coordinates.indexOf(tick)]);
        const distances = coordinates.slice(1).map((each, i) => scale(each) - scale(coordinates[i]));
        return {
            axis: {scale, title, ticks: coordinates, format},
            coordinates,
            minDistance: Math.min(width, ...distances)
        };
    };
    const even = createCandidate("Heap (MiB, not to scale)", d3.range(sizes.length));
    return [
        createCandidate("Heap (MiB)", sizes), createCandidate("Heap (MiB, logarithmic)", sizes.map(Math.log))
    ].find(({minDistance}) => minDistance >= Math.min(MIN_SIZE_DISTANCE, even.minDistance / 2)) ||
        even;
}

/**
 * @param {Plot} plot
 * @param {HeapSizeResult[]} results Sorted by heap size.
 * @param {Key[]} configurations
 * @param {Metric} metric
 * @param {boolean} isLogarithmic
 */
function drawHeapSizeResults(plot, results, configurations, metric, isLogarithmic) {
    const sizes = removeDuplicates(results.map(({mib}) => mib));
    const {axis, coordinates, minDistance} = createHeapAxis(sizes, plot.width);
    const x = plot.drawAxis("bottom", axis);
    const factor = metric.ns || 1;
    const bounds =
        results.flatMap(({estimate}) => estimate ? [estimate.low * factor, estimate.high * factor] : []);
    // Crosses are drawn above the highest bound.
    const headroom = results.some(({estimate}) => !estimate) ? (isLogarithmic ? 2 : 1.1) : 1;
    const y = plot.drawAxis(
        "left",
        createValueAxis(
            metric.title, [...bounds, Math.max(0, ...bounds) * headroom], metric.ns ? TIME_UNITS : [[1, ""]],
            isLogarithmic));

    plot.setNearestPointTooltip(configurations.flatMap((key, i) => {
        const shift = getSeriesOffset(i, configurations.length, minDistance);
        const points =
            results.filter(({cell}) => cell.contender === key.label).map(({cell, mib, estimate}) => {
                /** @type {Range2} */
                const position =
                    [x(coordinates[sizes.indexOf(mib)]) + shift, estimate ? y(estimate.median * factor) : 6];
                /** @type {Range2 | undefined} */
                const errorBar = estimate && [y(estimate.low * factor), y(estimate.high * factor)];
                const outcome = estimate ? describeEstimate(estimate, metric).join(", ") : formatStatus(cell);
                const text = `${key.label} in ${formatRounded(mib)} MiB\n${outcome}${
                    cell.is_behind_rate ? `\n${BEHIND_RATE}` : ""}`;
                return {cell, position, errorBar, getText: () => text};
            });
        plot.drawLine(points.filter(point => point.errorBar).map(point => point.position), key, 1.6);
        for (const {cell, position, errorBar} of points) {
            if (errorBar)
                plot.drawEstimate(position, errorBar, key.colour);
            else
                drawCross(plot.body, position, key.colour).attr({class: "failure"});
            if (errorBar && cell.is_behind_rate) drawRing(plot.body, position, key.colour);
        }
        return points;
    }));
}

/**
 * Returns the legend entries that explain crosses and rings.
 * @param {HeapSizeResult[]} results
 * @returns {Key[]}
 */
function createSymbolKeys(results) {
    const reasons =
        removeDuplicates(results.filter(({estimate}) => !estimate).map(({cell}) => formatStatus(cell)));
    return [
        ...(reasons.length ? [{label: reasons.join(" or "), colour: TEXT_COLOUR, drawSymbol: drawCross}] :
                             []),
        ...(results.some(({cell, estimate}) => estimate && cell.is_behind_rate) ?
                [{label: BEHIND_RATE, colour: TEXT_COLOUR, drawSymbol: drawRing}] :
                []),
    ];
}

/**
 * @param {Group[]} groups Groups that differ only in heap size.
 * @param {Key[]} configurations
 * @param {Metric} metric
 */
function createHeapSizeFigure(groups, configurations, metric) {
    const results = groups.flatMap(({cells}) => cells.flatMap(cell => {
        // A cell without a successful run may lack `heap_mib`, so use that of another cell in its group.
        const mib = cell.heap_mib || d3.max(cells, other => other.heap_mib || 0);
        const estimate = metric.getEstimate(cell);
        return mib && (estimate || hasFailed(cell)) ? [{cell, mib, estimate}] : [];
    }));
    results.sort((a, b) => a.mib - b.mib);
    const estimates = results.flatMap(({estimate}) => estimate ? [estimate] : []);
    const plot = new Plot(
        `${metric.title}: ${formatSetting(groups[0])}`, describeErrorBars(estimates),
        {keys: [...configurations, ...createSymbolKeys(results)]});
    if (!results.length) return plot.figure;

    const medians = estimates.map(({median}) => median).filter(median => median > 0);
    const {logarithmicAxes} = getViewState(groups[0]);
    if (!(plot.title in logarithmicAxes))
        logarithmicAxes[plot.title] = Math.max(0, ...medians) > MAX_LINEAR_RATIO * Math.min(...medians);
    const redrawPlot = () => {
        plot.clear();
        drawHeapSizeResults(plot, results, configurations, metric, logarithmicAxes[plot.title]);
    };
    plot.addLogarithmicToggle(logarithmicAxes, redrawPlot);
    redrawPlot();
    return plot.figure;
}

/**
 * Returns a figure for each setting and each of the `metrics`.
 * @param {Group[]} groups
 * @param {Metric[]} metrics
 */
function createHeapSizeFigures(groups, metrics) {
    const configurations = listConfigurations(groups).map(createLineKey);
    return groupBy(groups, formatSetting)
        .flatMap(
            ([, setting]) => metrics.map(metric => createHeapSizeFigure(setting, configurations, metric)));
}

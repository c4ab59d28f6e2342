// Plots heap occupancy against time, and the heap map.

const KIND_LETTERS = "abcdefghijklmnopqrstuvwxyz";
const MAP_COLUMNS = 64;
const MAP_ROW_HEIGHT = 32;

const UNUSED = "#aab2bd";

/**
 * A kind of space that appears on the map but has no series is free space, and is drawn as UNUSED.
 * @type {(recording: Recording) => (name: string) => string}
 */
const createSpaceColourScale = ({spaces: {series}}) => name =>
    series.includes(name) ? createColourScale(series)(name) : UNUSED;

/**
 * Returns the series indexes by increasing total variation, so that volatile series are stacked on top.
 * @param {Samples} samples
 */
function sortSeriesByVariation({series, rows}) {
    const variations = series.map(
        (_, i) =>
            d3.sum(d3.range(rows.length - 1), row => Math.abs(rows[row + 1][i + 1] - rows[row][i + 1])));
    return d3.range(series.length).sort((a, b) => variations[a] - variations[b]);
}

/**
 * Returns the rows in `view` and one more on each side, so that lines reach the edges of the plot.
 * @param {Samples} samples
 * @param {Range2} view
 */
function getRowsWithin(samples, [from, to]) {
    // A pause's first sample is written when it ends, so the file's order is not chronological.
    const rows = samples.rows.sort((a, b) => a[0] - b[0]);
    return rows.filter((_, i) => (rows[i + 1] || rows[i])[0] >= from && (rows[i - 1] || rows[i])[0] <= to);
}

/**
 * @param {Recording} recording
 * @param {Zoom} zoom
 * @returns {{figure: HTMLElement, setCursor: (time: number) => void}}
 */
function createOccupancyPlot(recording, zoom) {
    const {heap, spaces} = recording;
    const getColour = createSpaceColourScale(recording);
    const lines = heap.series.map(
        (label, i) => ({label, colour: i ? MUTED_COLOUR : TEXT_COLOUR, dashes: i ? "5 3" : ""}));
    const downsamplingText =
        heap.isThinned ? " Only the minimum and maximum of each short interval are shown." : "";
    const plot = new Plot(
        "Heap occupancy", `Used bytes, including garbage, stacked by kind of space.${downsamplingText}`,
        {...getTimeLayout(), height: 190, keys: [...lines, ...createKeys(spaces.series, getColour)]});
    const layers = sortSeriesByVariation(spaces);
    const cursor = plot.frame.append("path").attr(
        {"class": "screen-only", "stroke": TEXT_COLOUR, "stroke-dasharray": "1 3"});
    let cursorTime = -1;
    let updateCursor = () => {};
    zoom.attachPlot(plot, x => {
        const [totals, spaceRows] = [getRowsWithin(heap, x.domain()), getRowsWithin(spaces, x.domain())];
        const top = d3.max(totals, row => Math.max(...row.slice(1)));
        const y = plot.drawAxis("left", createAxisFromZero("Size", top, SIZE_UNITS));
        /** @type {(count: number) => Range2[]} */
        const computeStackOutline = count =>
            spaceRows.map(row => [x(row[0]), y(d3.sum(layers.slice(0, count), series => row[series + 1]))]);
        (spaceRows.length ? layers : []).forEach((series, i) => {
            const d = formatPath([...computeStackOutline(i + 1), ...computeStackOutline(i).reverse()]);
            plot.body.append("path").attr(
                {class: "area", d, fill: getColour(spaces.series[series]), opacity: 0.6});
        });
        lines.forEach(
            (key, i) => plot.drawLine(
                totals.map(row => [x(row[0]), y(row[i + 1])]), key,
                totals.length > plot.width && !key.dashes ? 0.25 : 1.1));
        plot.setTooltip(
            left => [heap, spaces]
                        .flatMap(({series, rows}) => {
                            const row = findMaxBy(rows, ([time]) => -Math.abs(x(time) - left));
                            return row ? series.map((name, i) => `${name}: ${formatSize(row[i + 1])}`) : [];
                        })
                        .join("\n"));
        updateCursor = () => {
            const isVisible = cursorTime >= 0 && x(cursorTime) >= 0 && x(cursorTime) <= plot.width;
            cursor.attr({d: isVisible ? `M${x(cursorTime)},0v${plot.height}` : null});
        };
        updateCursor();
    });
    return {
        figure: plot.figure,
        setCursor: time => {
            cursorTime = time;
            updateCursor();
        },
    };
}

/**
 * @param {Recording} recording
 * @param {(time: number) => void} setCursor Called with the time of the map that is shown.
 */
function createMapFigure(recording, setCursor) {
    const maps = recording.maps.sort((a, b) => a.time - b.time);
    const getColour = createSpaceColourScale(recording);
    /** @type {(map: HeapMap, bucket: number) => string | undefined} */
    const getSpaceName = (map, bucket) => map.names[KIND_LETTERS.indexOf(map.kinds[bucket])];
    const names = removeDuplicates(
        maps.flatMap(map => map.names.filter((_, i) => map.kinds.includes(KIND_LETTERS[i]))));
    const bucketCount = d3.max(maps, map => map.kinds.replace(/\.+$/, "").length) || 1;
    const layout = getTimeLayout();
    const gridTop = 2 * layout.labelHeight + (layout.labelHeight && 4);
    const columnCount = Math.min(bucketCount, layout.labelHeight ? MAP_COLUMNS / 2 : MAP_COLUMNS);
    const plot = new Plot(
        "Map of the heap", "Address ranges, row by row. Each box is filled in proportion to its occupancy.", {
            ...layout,
            height: gridTop + Math.ceil(bucketCount / columnCount) * MAP_ROW_HEIGHT,
            keys: createKeys(names, getColour),
            hasAxis: false,
        });
    const step = plot.width / columnCount;

    /** @param {HeapMap} map */
    function drawMap(map) {
        plot.clear();
        plot.drawRowLabel(`At ${formatTimestamp(map.time)}`, 0, 16);
        plot.drawRowLabel(`${formatSize(map.cellBytes)} per box`, 16, 16);
        for (const bucket of d3.range(bucketCount)) {
            const name = getSpaceName(map, bucket);
            const [x, y] =
                [bucket % columnCount * step, gridTop + Math.floor(bucket / columnCount) * MAP_ROW_HEIGHT];
            const box = {x, width: step - 1.5, fill: name === undefined ? "#dde1e6" : getColour(name)};
            const height = MAP_ROW_HEIGHT - 3;
            const used = height * Number(map.fill[bucket] || 0) / 9;
            plot.body.append("rect").attr({...box, y, height, opacity: 0.18});
            if (used)
                plot.body.append("rect").attr({...box, class: "used", y: y + height - used, height: used});
        }
        plot.setTooltip((x, y) => {
            const bucket = Math.floor((y - gridTop) / MAP_ROW_HEIGHT) * columnCount + Math.floor(x / step);
            const name = getSpaceName(map, bucket);
            return name === undefined ? "" :
                                        `${name}, from ${formatSize(bucket * map.cellBytes)}\n` +
                    `up to ${formatPercentage(Number(map.fill[bucket]) / 9)} full`;
        });
        setCursor(map.time);
    }

    // The initial map shows the heap before the longest pause.
    const initialTime =
        recording.worst.length ? recording.worst[0].start + recording.worst[0].length / 2 : Infinity;
    const state = getViewState(recording);
    const first = state.selectedIndex ?? Math.max(maps.filter(map => map.time <= initialTime).length - 1, 0);
    const slider = Object.assign(
        disableValueRestoration(createElement("input", "")),
        {type: "range", max: maps.length - 1, value: first});
    slider.setAttribute("aria-label", "Time of the heap map");
    slider.oninput = () => {
        state.selectedIndex = slider.valueAsNumber;
        drawMap(maps[state.selectedIndex]);
    };
    plot.figure.append(slider);
    drawMap(maps[first]);
    return plot.figure;
}

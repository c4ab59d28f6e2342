// A titled plot with axes, a legend and tooltips. All styles are SVG attributes, so that a saved copy renders
// identically.

const TEXT_COLOUR = "#1d2430";
const MUTED_COLOUR = "#5f6b7a";
const GRID_COLOUR = "#e2e6eb";
const LETTER_WIDTH = 6.6;
const MAX_TOOLTIP_DISTANCE = 24;

// The first six are Okabe and Ito's, which colour-blind readers can distinguish.
const PALETTE = [
    "#0072b2", "#d55e00", "#009e73", "#e69f00", "#cc79a7", "#56b4e9", "#6b4fa0", "#8c6d31", "#7f8a99",
    "#a3b82e"
];
const DASHES = ["", "7 3", "2 2", "9 3 2 3"];

/**
 * Dash patterns distinguish the lines in greyscale print. The first 40 keys are distinct.
 * @type {(label: string, index: number) => Key}
 */
const createLineKey = (label, index) => ({
    label,
    colour: PALETTE[index % PALETTE.length],
    dashes: DASHES[(index + Math.floor(index / (2 * PALETTE.length))) % DASHES.length]
});

/** @type {(names: string[], palette?: string[]) => (name: string) => string} */
const createColourScale = (names, palette = PALETTE) => name =>
    palette[Math.max(names.indexOf(name), 0) % palette.length];

/** @type {(names: string[], getColour: (name: string) => string) => Key[]} */
const createKeys = (names, getColour) => names.map(label => ({label, colour: getColour(label)}));

/**
 * Returns the horizontal offset of a series in pixels, so that error bars do not overlap. `distance` is the
 * smallest distance between two x values.
 * @type {(index: number, count: number, distance?: number) => number}
 */
const getSeriesOffset = (index, count, distance = Infinity) =>
    (index - (count - 1) / 2) * Math.min(7, Math.min(40, 0.75 * distance) / count);

/** @type {(points: Range2[]) => string} */
const formatPath = points => d3.svg.line()(points.map(([x, y]) => [+x.toFixed(2), +y.toFixed(2)]));

/**
 * Ticks fall on round numbers of the unit, which the title names.
 * @param {string} title
 * @param {Range2} domain
 * @param {[number, string][]} units
 * @param {number} count
 * @returns {Axis}
 */
function createLinearAxis(title, domain, units, count = 5) {
    const [size, unit] = selectUnit(units, domain[1] / 2);
    const ticks = d3.scale.linear().domain(domain.map(end => end / size)).ticks(count);
    return {
        scale: d3.scale.linear().domain(domain),
        title: unit ? `${title} (${unit})` : title,
        ticks: ticks.map(tick => tick * size),
        format: value => formatNumber(value / size),
    };
}

/** @type {(title: string, top: number | undefined, units: [number, string][]) => Axis} */
const createAxisFromZero = (title, top, units) => createLinearAxis(title, [0, (top || 1) * 1.06], units);

/**
 * If `values` includes zero, the axis has one more interval, whose lower end represents zero.
 * @type {(title: string, values: number[], format: Format) => Axis}
 */
const createLogAxis = (title, values, format) => {
    const positives = values.filter(value => value > 0);
    const low = Math.floor(Math.log10(d3.min(positives, Number) || 1));
    const high = Math.max(Math.ceil(Math.log10(d3.max(positives, Number) || 1)), low + 1);
    const steps = high - low > 2 ? [1] : [1, 2, 5];
    const ticks = d3.range(high - low).flatMap(i => steps.map(step => step * 10 ** (low + i)));
    const zeros = positives.length < values.length ? [0] : [];
    const scale = d3.scale.log().domain([10 ** (low - zeros.length), 10 ** high]).clamp(true);
    return {
        scale,
        title,
        ticks: [...zeros, ...ticks, 10 ** high],
        format: value => value ? format(value) : "0"
    };
};

/** @type {(title: string, times: number[]) => Axis} */
const createLogTimeAxis = (title, times) =>
    createLogAxis(title, times.map(ns => Math.max(ns, 1)), formatTime);

/** @type {(title: string, values: number[], units: [number, string][], isLogarithmic: boolean) => Axis} */
const createValueAxis = (title, values, units, isLogarithmic) => isLogarithmic ?
    createLogAxis(title, values, createUnitFormatter(units)) :
    createAxisFromZero(title, d3.max(values, Number), units);

/**
 * Returns the ticks whose labels do not overlap that of an earlier tick.
 * @param {Axis} axis
 * @param {(label: string) => number} getExtent The size of a label along the axis.
 */
function selectVisibleTicks({scale, ticks, format}, getExtent) {
    let previousEnd = -Infinity;
    return [...ticks].sort((a, b) => scale(a) - scale(b)).filter(tick => {
        const radius = getExtent(format(tick)) / 2;
        const isVisible = scale(tick) - radius >= previousEnd;
        if (isVisible) previousEnd = scale(tick) + radius;
        return isVisible;
    });
}

class Plot {
    /**
     * @param {string} title
     * @param {string} explanation
     * @param {PlotLayout} layout
     */
    constructor(title, explanation, layout) {
        const {
            width = plotWidths.half,
            height = 230,
            left = AXIS_MARGIN,
            labelHeight = 0,
            keys = [],
            hasAxis = true
        } = layout;
        this.title = title;
        this.width = width - left - 32;
        this.height = height;
        this.labelHeight = labelHeight;
        this.buttons = createElement("div", "controls", createButton("Save SVG", () => this.saveSvg()));
        this.figure = createElement(
            "figure", "card", createElement("header", "", createElement("h3", "", title), this.buttons),
            createCaption(explanation));
        this.svg = d3.select(this.figure).append("svg");
        const top = drawLegend(this.svg, keys, left, width) + 14;
        this.svg.attr({
            "viewBox": `0 0 ${width} ${top + height + (hasAxis ? 44 : 4)}`,
            "font-family": PLOT_FONT,
            "font-size": 12,
            "fill": TEXT_COLOUR,
            "role": "img",
            "aria-label": title,
        });
        this.frame = this.svg.append("g").attr({transform: `translate(${left},${top})`});
        this.axes = this.frame.append("g");
        this.body = this.frame.append("g").attr({class: "body"});
    }

    /**
     * Adds a button that toggles this plot's entry in `logarithmicAxes`.
     * @param {ViewState["logarithmicAxes"]} logarithmicAxes
     * @param {() => void} redrawPlot
     */
    addLogarithmicToggle(logarithmicAxes, redrawPlot) {
        const button = createButton("Log scale", () => {
            logarithmicAxes[this.title] = !logarithmicAxes[this.title];
            button.setAttribute("aria-pressed", String(logarithmicAxes[this.title]));
            redrawPlot();
        });
        button.setAttribute("aria-pressed", String(Boolean(logarithmicAxes[this.title])));
        this.buttons.prepend(button);
    }

    /**
     * Draws an axis, sets the range of its scale to the plot's size, and returns the scale.
     * @param {"left" | "bottom"} side
     * @param {Axis} axis
     */
    drawAxis(side, axis) {
        const {scale, title, format} = axis;
        const isLeft = side === "left";
        scale.range(isLeft ? [this.height, 0] : [0, this.width]);
        const ticks = selectVisibleTicks(axis, label => isLeft ? 12 : measureTextWidth(label) + 4);
        const drawer = d3.svg.axis().orient(side).scale(scale).tickValues(ticks).tickFormat(format);
        const group = this.axes.append("g").attr(
            {class: `${side}-axis`, transform: `translate(0,${isLeft ? 0 : this.height})`});
        group.call(drawer.tickSize(isLeft ? -this.width : -this.height, 0).tickPadding(7));
        group.selectAll("line").attr({stroke: GRID_COLOUR});
        group.selectAll("path").attr({stroke: "#9aa3af", fill: "none"});
        group.selectAll("text").attr({fill: MUTED_COLOUR});
        const position =
            isLeft ? `translate(-60,${this.height / 2}) rotate(-90)` : `translate(${this.width / 2},38)`;
        group.append("text").attr({"transform": position, "text-anchor": "middle"}).text(title);
        return scale;
    }

    clear() {
        this.axes.selectAll("*").remove();
        this.body.selectAll("*").remove();
    }

    /**
     * @param {string} text
     * @param {number} top The top of the row, including its `labelHeight`.
     * @param {number} height The height of the row, excluding its `labelHeight`.
     */
    drawRowLabel(text, top, height) {
        const position = this.labelHeight ? {x: 2, y: top + 13} :
                                            {"x": -8, "y": top + height / 2 + 4, "text-anchor": "end"};
        this.axes.append("text").attr(position).text(
            truncateText(text, this.labelHeight ? this.width : ROW_LABEL_MARGIN - 8));
    }

    /**
     * @param {Range2[]} points
     * @param {Key} key
     * @param {number} thickness
     */
    drawLine(points, {colour, dashes}, thickness = 2) {
        return this.body.append("path").attr({
            "class": "line",
            "d": formatPath(points),
            "fill": "none",
            "stroke": colour,
            "stroke-width": thickness,
            "stroke-linejoin": "round",
            "stroke-dasharray": dashes || null,
        });
    }

    /**
     * @param {Range2} point
     * @param {string} colour
     */
    drawDot([x, y], colour, r = 3) {
        return this.body.append("circle").attr({cx: x.toFixed(2), cy: y.toFixed(2), r, fill: colour});
    }

    /**
     * @param {Range2} point
     * @param {Range2} interval The y coordinates of the interval's bounds.
     * @param {string} colour
     */
    drawEstimate(point, [low, high], colour) {
        const d = `M${point[0] - 3},${low}h6m-3,0V${high}m-3,0h6`;
        this.body.append("path").attr({"class": "error-bar", "stroke": colour, "stroke-width": 1.5, d});
        this.drawDot(point, colour);
    }

    /**
     * @param {MouseEvent} event
     * @returns {Range2}
     */
    getEventPosition(event) {
        const toScreen = /** @type {DOMMatrix} */ (this.frame.node().getScreenCTM());
        const point = new DOMPoint(event.clientX, event.clientY).matrixTransform(toScreen.inverse());
        return [point.x, point.y];
    }

    /** @param {(x: number, y: number) => string} describe */
    setTooltip(describe) {
        this.svg.node().onmousemove = event => {
            const [x, y] = this.getEventPosition(event);
            showTooltip(
                event,
                x >= -5 && x <= this.width + 5 && y >= -5 && y <= this.height + 5 ? describe(x, y) : "");
        };
        this.svg.node().onmouseleave = event => showTooltip(event, "");
    }

    /**
     * The distance to a point is measured to its whole error bar. Points at the same distance are all
     * described.
     * @param {{position: Range2, errorBar?: Range2, getText: () => string}[]} points
     */
    setNearestPointTooltip(points) {
        this.setTooltip((x, y) => {
            const distances = points.map(
                ({position, errorBar = [position[1]]}) => Math.hypot(
                    position[0] - x, Math.max(Math.min(...errorBar) - y, y - Math.max(...errorBar), 0)));
            const maxDistance = Math.min(d3.min(distances, Number) || 0, MAX_TOOLTIP_DISTANCE);
            return removeDuplicates(
                       points.filter((_, i) => distances[i] <= maxDistance).map(point => point.getText()))
                .join("\n");
        });
    }

    saveSvg() {
        const href = `data:image/svg+xml;charset=utf-8,${encodeURIComponent(serialiseSvg(this.svg.node()))}`;
        Object.assign(createElement("a", ""), {href, download: `${formatFileStem(this.title)}.svg`}).click();
    }
}

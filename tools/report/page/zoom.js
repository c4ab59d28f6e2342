// The time range that a recording's plots show, and the controls that change it.

const MIN_VIEW_NS = 10000;

class Zoom {
    /** @param {Recording} recording */
    constructor(recording) {
        this.recording = recording;
        /** @type {Range2} */
        this.view = [0, 0];
        /** @type {(() => void)[]} */
        this.redrawCallbacks = [];
        this.setView(getViewState(recording).view || recording.timed);
    }

    /** @param {Range2} view */
    setView([from, to]) {
        const totalLength = Math.max(this.recording.length, MIN_VIEW_NS);
        const length = Math.min(Math.max(to - from, MIN_VIEW_NS), totalLength);
        const start = Math.max(Math.min((from + to - length) / 2, totalLength - length), 0);
        this.view = getViewState(this.recording).view = [start, start + length];
        this.redrawCallbacks.forEach(redrawPlot => redrawPlot());
    }

    /**
     * @param {number} factor
     * @param {number} fixedTime The time whose screen position does not change.
     */
    scaleView(factor, fixedTime = (this.view[0] + this.view[1]) / 2) {
        this.setView([
            fixedTime + (this.view[0] - fixedTime) * factor, fixedTime + (this.view[1] - fixedTime) * factor
        ]);
    }

    /** @param {number} fraction The distance, as a fraction of the view's width. */
    panView(fraction) {
        const shift = fraction * (this.view[1] - this.view[0]);
        this.setView([this.view[0] + shift, this.view[1] + shift]);
    }

    /** @param {WorstPause} pause */
    showPause({start, length}) {
        this.setView([start - length / 4, start + length * 1.25]);
    }

    createControls() {
        const {timed, length, worst} = this.recording;
        return createElement(
            "div", "controls sticky", createButton("Timed part", () => this.setView(timed)),
            createButton("Whole recording", () => this.setView([0, length])),
            ...worst.slice(0, 1).map(pause => createButton("Longest pause", () => this.showPause(pause))),
            createButton("Zoom in", () => this.scaleView(0.5)),
            createButton("Zoom out", () => this.scaleView(2)),
            createButton("Earlier", () => this.panView(-0.5)), createButton("Later", () => this.panView(0.5)),
            createCaption("Drag across a plot or use Ctrl + wheel to zoom; Shift + wheel pans."));
    }

    /**
     * Gives `plot` a time axis, and calls `draw` now and whenever the view changes.
     * @param {Plot} plot
     * @param {(x: d3.Scale) => void} draw
     * @returns {() => void} A function that draws the plot again.
     */
    attachPlot(plot, draw) {
        const clip = `clip-${this.redrawCallbacks.length}`;
        plot.svg.append("clipPath").attr({id: clip}).append("rect").attr({
            width: plot.width,
            height: plot.height
        });
        plot.body.attr({"clip-path": `url(#${clip})`});
        const x = d3.scale.linear().range([0, plot.width]);
        const redrawPlot = () => {
            plot.clear();
            x.domain(this.view);
            this.shadeUntimed(plot, x);
            plot.drawAxis(
                "bottom", createLinearAxis("Time", this.view, TIME_UNITS, Math.ceil(plot.width / 95)));
            draw(x);
        };
        this.redrawCallbacks.push(redrawPlot);
        redrawPlot();
        this.addInputHandlers(plot, x);
        return redrawPlot;
    }

    /**
     * @param {Plot} plot
     * @param {d3.Scale} x
     */
    shadeUntimed(plot, x) {
        const [start, end] = this.recording.timed.map(time => Math.min(Math.max(x(time), 0), plot.width));
        for (const [left, width] of [[0, start], [end, plot.width - end]]) {
            plot.axes.append("rect").attr({x: left, width, height: plot.height, fill: "#f1f3f6"});
            if (width > 60)
                plot.axes.append("text").attr({x: left + 4, y: -2, fill: MUTED_COLOUR}).text("not timed");
        }
    }

    /**
     * @param {Plot} plot
     * @param {d3.Scale} x
     */
    addInputHandlers(plot, x) {
        const layer = plot.frame.append("g").attr({class: "screen-only"});
        const brush = d3.svg.brush().x(x).on("brushend", () => {
            const [from, to] = brush.extent();
            const isDrag = !brush.empty() && x(to) - x(from) > 3;
            layer.call(brush.clear());
            if (isDrag) this.setView([from, to]);
        });
        layer.call(brush).selectAll("rect").attr(
            {"height": plot.height, "fill": PALETTE[0], "fill-opacity": 0.15});
        plot.svg.node().ondblclick = () => this.setView(this.recording.timed);
        plot.svg.node().onwheel = event => {
            if (event.ctrlKey || event.metaKey)
                this.scaleView(
                    2 ** Math.min(Math.max(event.deltaY / 100, -1), 1),
                    x.invert(plot.getEventPosition(event)[0]));
            else if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY))
                this.panView((event.deltaX || event.deltaY) / plot.width);
            else
                return;
            event.preventDefault();
        };
    }
}

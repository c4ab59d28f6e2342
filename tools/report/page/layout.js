// Fits the plots to the window. A plot is drawn at the width that it has on screen, so its text is never
// scaled.

/** In pixels. Exported plots have these initial widths. */
const plotWidths = {
    full: 1110,
    half: 530
};

/** A smaller relative change of width scales the plots, instead of drawing them again. */
const RESIZE_TOLERANCE = 0.05;
const MIN_PLOT_WIDTH = 240;

/** The margins to the left of a plot that fit a y axis, and the labels of rows. */
const AXIS_MARGIN = 72;
const ROW_LABEL_MARGIN = 164;

/** @type {WeakMap<object, ViewState>} */
const viewStates = new WeakMap();

/**
 * Returns the user's selections for a part of the report's data. They persist when the page is drawn again.
 * @param {object} owner
 */
function getViewState(owner) {
    const state = viewStates.get(owner) || {logarithmicAxes: {}};
    viewStates.set(owner, state);
    return state;
}

/**
 * Measures the widths that plots would have in `container`, and returns whether `plotWidths` changed.
 * @param {HTMLElement} container
 */
function updatePlotWidths(container) {
    const contents = [createElement("div", ""), createElement("div", "")];
    const [fullCard, halfCard] = contents.map(content => createElement("figure", "card", content));
    const sample = createElement("div", "", fullCard, createFigureGrid(halfCard));
    container.append(sample);
    const [full, half] = contents.map(content => Math.max(content.clientWidth, MIN_PLOT_WIDTH));
    sample.remove();
    const hasChanged = [full / plotWidths.full, half / plotWidths.half].some(
        ratio => Math.abs(ratio - 1) > RESIZE_TOLERANCE);
    if (hasChanged) Object.assign(plotWidths, {full, half});
    return hasChanged;
}

/**
 * Returns the layout of a plot with labelled rows. A plot narrower than `minWidth` has no margin for the
 * labels, so each takes `labelHeight` pixels above its row.
 * @type {(width: number, minWidth: number) => {width: number, left: number, labelHeight: number}}
 */
const getRowLayout = (width, minWidth) => width < minWidth ? {width, left: AXIS_MARGIN, labelHeight: 15} :
                                                             {width, left: ROW_LABEL_MARGIN, labelHeight: 0};

/** The plots against time share one layout, so that their axes align. */
const getTimeLayout = () => getRowLayout(plotWidths.full, 600);

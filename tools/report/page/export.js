// Converts plots to SVG files, for the Save SVG button and for `tricolor report --svg`.

/** File systems allow 255 bytes in a name, which also has a suffix. */
const MAX_STEM_BYTES = 230;

/** @param {string} title */
function formatFileStem(title) {
    const words = title.toLowerCase().replace(/[^\p{L}\d]+/gu, "-").replace(/^-|-$/g, "");
    const {read} = new TextEncoder().encodeInto(words, new Uint8Array(MAX_STEM_BYTES));
    return words.slice(0, read);
}

/** @param {Element} svg */
function serialiseSvg(svg) {
    const copy = /** @type {SVGSVGElement} */ (svg.cloneNode(true));
    const {width, height} = copy.viewBox.baseVal;
    d3.select(copy).attr({width, height}).selectAll(".screen-only").remove();
    // Names may contain control characters, most of which XML forbids.
    return new XMLSerializer().serializeToString(copy).replace(/\p{Cc}/gu, " ");
}

/** @type {(prefix: string, parts: HTMLElement[]) => {title: string, svg: Element}[]} */
const listPlots = (prefix, parts) => Array.from(
    createElement("div", "", ...parts).querySelectorAll("svg"),
    svg => ({title: `${prefix} ${svg.getAttribute("aria-label")}`, svg}));

/** @param {Comparison[]} comparisons */
function listComparisonPlots(comparisons) {
    return comparisons.flatMap(({path, plan, groups}) => {
        const parts = plan.workers ?
            createScalingParts(groups, plan.workers) :
            listMetrics(groups).flatMap(metric => createHeapSizeFigures(groups, [metric]));
        return listPlots(comparisons.length > 1 ? path : "", parts);
    });
}

/** @param {Run[]} runs */
function listRecordingPlots(runs) {
    return [
        ...listPlots("", createDistributionFigures(runs)),
        ...runs.flatMap(
            ({label, recording}) =>
                listPlots(runs.length > 1 ? label : "", createRecordingParts(recording, []))),
    ];
}

/**
 * Adds an element with every plot of every metric and recording, which svg_export.c reads.
 * @param {Report} report
 */
function exportPlots({recordings, comparisons}) {
    const usedNames = new Set();
    const files = [...listComparisonPlots(comparisons), ...listRecordingPlots(createRuns(recordings))].map(
        ({title, svg}) => {
            const stem = formatFileStem(title);
            let name = `${stem}.svg`;
            for (let suffix = 2; usedNames.has(name); suffix++) name = `${stem}-${suffix}.svg`;
            usedNames.add(name);
            return {name, svg: serialiseSvg(svg)};
        });
    const json = JSON.stringify(files).replace(/</g, "\\u003c");
    document.body.replaceChildren(
        Object.assign(createElement("script", "", json), {id: "plots", type: "application/json"}));
}

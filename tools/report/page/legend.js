// Measures text, and draws the legend of a plot.

const PLOT_FONT = "Helvetica, Arial, sans-serif";
const LEGEND_LINE_HEIGHT = 18;

const textContext =
    /** @type {CanvasRenderingContext2D} */ (document.createElement("canvas").getContext("2d"));
textContext.font = `12px ${PLOT_FONT}`;

/**
 * Includes a margin, because a saved plot may be rendered with another font.
 * @type {(text: string) => number}
 */
const measureTextWidth = text => 1.08 * textContext.measureText(text).width;

/**
 * Removes the middle of `text`, because similar names usually differ at the start or the end.
 * @param {string} text
 * @param {number} maxWidth
 */
function truncateText(text, maxWidth) {
    const characters = [...text];
    let truncated = text;
    for (let half = Math.min(characters.length >> 1, maxWidth >> 2);
         half > 0 && measureTextWidth(truncated) > maxWidth; half--)
        truncated = [...characters.slice(0, half), "…", ...characters.slice(-half)].join("");
    return truncated;
}

/**
 * Breaks `text` after spaces, and inside any word that is wider than `maxWidth`.
 * @param {string} text
 * @param {number} maxWidth
 */
function wrapText(text, maxWidth) {
    const lines = [""];
    for (const word of text.split(/(?<= )/)) {
        for (const piece of measureTextWidth(word) > maxWidth ? [...word] : [word]) {
            if (measureTextWidth(lines[lines.length - 1] + piece) > maxWidth) lines.push("");
            lines[lines.length - 1] += piece;
        }
    }
    return lines.filter(Boolean);
}

/** @type {(parent: d3.Selection, centre: Range2, colour: string) => d3.Selection} */
const drawCross = (parent, [x, y], colour) => parent.append("path").attr(
    {"d": `M${x - 4},${y - 4}l8,8m-8,0l8,-8`, "stroke": colour, "stroke-width": 1.5});

/** @type {(parent: d3.Selection, centre: Range2, colour: string) => d3.Selection} */
const drawRing = (parent, [cx, cy], colour) =>
    parent.append("circle").attr({cx, cy, "r": 3.5, "fill": "#fff", "stroke": colour, "stroke-width": 1.5});

/**
 * A long label is wrapped, not truncated, because two labels may differ in any part.
 * @param {d3.Selection} svg
 * @param {Key[]} keys
 * @param {number} left
 * @param {number} right
 * @returns {number} The height of the legend.
 */
function drawLegend(svg, keys, left, right) {
    let [x, top, bottom] = [left, 0, 0];
    for (const {label, colour, dashes, drawSymbol} of keys) {
        const [swatch, thickness] = dashes === undefined ? [11, 11] : [22, 2.5];
        const lines = wrapText(label, right - left - swatch - 5);
        const width = swatch + 5 + (d3.max(lines, measureTextWidth) || 0);
        if (x > left && x + width > right) [x, top] = [left, bottom];
        const key = svg.append("g").attr({class: "key", transform: `translate(${x},${top + 9})`});
        if (drawSymbol)
            drawSymbol(key, [swatch / 2, 0], colour);
        else
            key.append("line").attr({
                "x2": swatch,
                "stroke": colour,
                "stroke-width": thickness,
                "stroke-dasharray": dashes || null
            });
        lines.forEach(
            (line, i) => key.append("text").attr({x: swatch + 5, y: 4 + i * LEGEND_LINE_HEIGHT}).text(line));
        x += width + 14;
        bottom = Math.max(bottom, top + Math.max(lines.length, 1) * LEGEND_LINE_HEIGHT);
    }
    return bottom;
}

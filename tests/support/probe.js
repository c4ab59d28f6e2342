// tests/cli/report_page.c appends this script to a report. It simulates user input, takes a snapshot after
// each interaction, and replaces the document with the snapshots as JSON.

/** @type {(selector: string, within?: ParentNode) => Element[]} */
const findAll = (selector, within = document) => Array.from(within.querySelectorAll(selector));

/** @type {(selector: string, within?: ParentNode) => string} */
const joinTexts = (selector, within) =>
    findAll(selector, within).map(node => node.textContent).join("|").replace(/[\s\p{Cc}]/gu, " ");

/** @type {(label: string, within?: ParentNode) => void} */
const clickButton = (label, within) => findAll("button", within)
                                           .filter(each => each.textContent === label)
                                           .forEach(each => each.dispatchEvent(new MouseEvent("click")));

/** @type {(title: string) => Element | undefined} */
const findFigure = title => findAll("figure").find(figure => joinTexts("h3", figure) === title);

/** @param {Element} figure */
function saveAndVerifyFigure(figure) {
    let [name, url] = ["", ""];
    HTMLAnchorElement.prototype.click = function() {
        [name, url] = [this.download, this.href];
    };
    clickButton("Save SVG", figure);
    const copy = new DOMParser().parseFromString(decodeURIComponent(url.split(",")[1]), "image/svg+xml");
    const isComplete = copy.documentElement instanceof SVGSVGElement && !copy.querySelector("parsererror") &&
        joinTexts("text", copy) === joinTexts("svg text", figure);
    return isComplete ? name : "";
}

/**
 * Hovers over both ends of each error bar, and counts the tooltips that do not name the bar's series.
 * @param {Element} figure
 */
function countWrongTooltips(figure) {
    return findAll(".error-bar", figure)
        .flatMap(bar => {
            const key = findAll(".key", figure)
                            .find(
                                each => each.firstElementChild?.getAttribute("stroke") ===
                                    bar.getAttribute("stroke"));
            return [1, bar.getBoundingClientRect().height - 1].filter(offsetY => {
                dispatchMouseEvent(bar, "mousemove", 0.5, offsetY);
                return !joinTexts("#tooltip").includes(`${key?.textContent} `);
            });
        })
        .length;
}

/**
 * Counts the texts that are lower than 10 pixels on screen, or extend beyond a side of the plot.
 * @param {Element} figure
 */
function countUnreadableTexts(figure) {
    const bounds = findAll("svg", figure)[0].getBoundingClientRect();
    return findAll("svg text", figure)
        .filter(text => {
            const {left, right, height} = text.getBoundingClientRect();
            return text.textContent && (height < 10 || left < bounds.left - 1 || right > bounds.right + 1);
        })
        .length;
}

/** @param {Element} figure */
function snapshotFigure(figure) {
    /** @type {(selector: string) => number} */
    const countMatches = selector => findAll(selector, figure).length;
    return {
        text: joinTexts("svg text", figure),
        labels: joinTexts(".body text", figure),
        keys: joinTexts(".key", figure),
        xAxis: joinTexts(".bottom-axis text", figure),
        yAxis: joinTexts(".left-axis text", figure),
        shapes: findAll(".body > *", figure).filter(shape => shape.getBoundingClientRect().height > 0).length,
        lines: countMatches(".line"),
        dots: countMatches("circle"),
        used: countMatches(".used"),
        parts: countMatches(".part"),
        wrongTooltips: countWrongTooltips(figure),
        unreadableTexts: countUnreadableTexts(figure),
        errorBars: countMatches(".error-bar"),
        failures: countMatches(".failure"),
        oversubscribed: countMatches(".oversubscribed"),
        saved: saveAndVerifyFigure(figure),
    };
}

function snapshotPage() {
    return {
        title: document.title,
        text: joinTexts("main"),
        findings: joinTexts(".findings li"),
        scope: joinTexts(".scope"),
        bestCells: joinTexts(".best"),
        menu: joinTexts("option:checked"),
        warnings: joinTexts(".warning"),
        tiles: joinTexts(".tiles b"),
        cells: joinTexts("td"),
        injectedElements: findAll("img, a, [src], [href]").length,
        hasBadNumber: /NaN|undefined|Infinity/.test(findAll("main")[0].outerHTML),
        figures: Object.fromEntries(
            findAll("figure").map(figure => [joinTexts("h3", figure), snapshotFigure(figure)])),
    };
}

/**
 * @param {Element} target
 * @param {string} type
 * @param {number} widthFraction The horizontal position, as a fraction of the width of `target`.
 * @param {number} offsetY The vertical position, in pixels.
 */
function dispatchMouseEvent(target, type, widthFraction, offsetY = 5) {
    const {left, top, width} = target.getBoundingClientRect();
    target.dispatchEvent(new MouseEvent(
        type, {bubbles: true, view: window, clientX: left + widthFraction * width, clientY: top + offsetY}));
}

/** @param {Element} timeline */
function exerciseTimeline(timeline) {
    const [surface] = findAll(".background", timeline);
    dispatchMouseEvent(surface, "mousedown", 0.25);
    dispatchMouseEvent(surface, "mousemove", 0.5);
    dispatchMouseEvent(surface, "mouseup", 0.5);
    const dragged = snapshotPage();
    clickButton("Longest pause");
    dispatchMouseEvent(surface, "mousemove", 0.5);
    const tooltip = joinTexts("#tooltip");
    const laneTooltips = d3.range(surface.getBoundingClientRect().height / 19)
                             .map(lane => {
                                 dispatchMouseEvent(surface, "mousemove", 0.22, 19 * lane + 5);
                                 return joinTexts("#tooltip");
                             })
                             .join("|");
    return {dragged, zoomed: snapshotPage(), tooltip, laneTooltips};
}

function exerciseControls() {
    for (const slider of Array.from(document.getElementsByTagName("input"))) {
        slider.value = "0";
        slider.dispatchEvent(new Event("input"));
    }
    for (const select of Array.from(document.getElementsByTagName("select"))) {
        select.value = "Longest pause";
        select.dispatchEvent(new Event("change"));
    }
    findAll("article > .controls [aria-pressed]")
        .slice(-1)
        .forEach(each => each.dispatchEvent(new MouseEvent("click")));
    return snapshotPage();
}

function toggleLogarithmicAxes() {
    clickButton("Log scale");
    const snapshot = snapshotPage();
    clickButton("Log scale");
    return snapshot;
}

/** Sets the width of the document, because a script cannot resize the window. */
function narrowPage() {
    document.documentElement.style.width = "400px";
    dispatchEvent(new Event("resize"));
    return snapshotPage();
}

/** @param {object} snapshots */
function publishSnapshots(snapshots) {
    // The browser would serialise these characters as HTML entities.
    const json = JSON.stringify(snapshots).replace(
        /[<>&]/g, character => `\\u00${character.charCodeAt(0).toString(16)}`);
    document.documentElement.replaceChildren(json);
    if (parent !== window) parent.postMessage(json, "*");
}

/**
 * Changes the controls, and goes to back.html, which returns. This runs in a frame, because --dump-dom does
 * not follow a navigation of the top-level page. It waits for a task after "pageshow", because an earlier
 * navigation would replace the history entry.
 */
function exerciseHistory() {
    addEventListener("pageshow", () => setTimeout(() => {
                                     if (window.name) {
                                         publishSnapshots({opened: snapshotPage(), errors: ""});
                                         return;
                                     }
                                     exerciseControls();
                                     window.name = "visited";
                                     location.assign("back.html");
                                 }));
}

if (parent !== window) {
    exerciseHistory();
} else {
    let errors = "";
    addEventListener("error", event => errors += event.message);
    const opened = snapshotPage();
    const toggled = toggleLogarithmicAxes();
    const timeline = findFigure("Phases and threads");
    publishSnapshots({
        opened,
        toggled,
        ...(timeline && exerciseTimeline(timeline)),
        changed: exerciseControls(),
        narrow: narrowPage(),
        errors
    });
}

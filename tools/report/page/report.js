// The entry point. The build concatenates these scripts in name order, so top-level code may use only
// declarations from the same file.

/**
 * @param {HTMLElement} main
 * @param {Report} report
 */
function drawReport(main, {version, recordings, comparisons}) {
    const listCollapsibleCards = () => Array.from(main.querySelectorAll("details"));
    const openStates = listCollapsibleCards().map(card => card.open);
    main.replaceChildren(
        createElement("div", "brand", ...d3.range(3).map(() => createElement("i", "")), "Tricolor report"),
        ...comparisons.map(createComparisonSection),
        ...(recordings.length ? [createRecordingsSection(recordings)] : []),
        createElement(
            "footer", "", `Made by tricolor ${version}, and drawn with D3. The page needs no network.`));
    listCollapsibleCards().forEach((card, i) => card.open = Boolean(openStates[i]));
    document.title = `${main.getElementsByTagName("h1")[0].textContent} · Tricolor`;
}

function showReport() {
    /** @type {Report} */
    const report = JSON.parse(document.querySelectorAll("#data")[0].textContent || "");
    for (const recording of report.recordings) recording.threads = disambiguateNames(recording.threads);
    if (report.isExport) {
        exportPlots(report);
        return;
    }
    const main = document.getElementsByTagName("main")[0];
    updatePlotWidths(main);
    drawReport(main, report);
    addEventListener("resize", () => updatePlotWidths(main) && drawReport(main, report));
}

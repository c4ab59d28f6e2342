// Generates the sentences that summarise recordings.

const DISCLAIMER =
    "These results compare algorithms on Tricolor's runtime. They do not predict a JVM's performance.";

const SCOPE_OF_RUNS = "The findings cover only the timed part of each run.";

/** @type {(recording: Recording) => number} */
const getTimedLength = ({timed}) => timed[1] - timed[0];

/** @type {(recording: Recording) => {count: number, total: number, max: number}} */
const getPauseTotals = recording => getPhases(recording, "safepoint")[0] || {count: 0, total: 0, max: 0};

/** @type {(recording: Recording) => number} */
const getStoppedFraction = recording => getPauseTotals(recording).total / (getTimedLength(recording) || 1);

/** @type {(recording: Recording) => boolean} */
const isFinished = ({ending}) => ending !== null && !ending.error;

/**
 * Returns the time for which a mutator could not run, for any reason. The result's values are preferred,
 * because they are complete even if the recorder dropped events.
 * @type {(recording: Recording) => Recording["stalls"]}
 */
const getStalls = ({result, stalls}) =>
    result?.stall_max_ms === undefined || result.stall_total_ms === undefined ?
    stalls :
    {max: result.stall_max_ms * 1e6, total: result.stall_total_ms * 1e6};

/** @type {(stalls: Recording["stalls"]) => Child[]} */
const describeStalls = ({max, total}) =>
    [...emphasiseValues`A mutator was paused or stalled for up to ${formatTime(max)} at a time, `,
     ...emphasiseValues`and up to ${formatTime(total)} in total.`,
];

/** @type {(stalls: Recording["stalls"]) => string} */
const formatStalls = stalls => createElement("p", "", ...describeStalls(stalls)).textContent || "";

/** @param {Recording} recording */
function describeScope(recording) {
    if (!recording.reachedTimedPart) return "The findings cover the whole recording.";
    const [from, to] = recording.timed;
    const untimed = getTracks(recording, "safepoint")
                        .flatMap(track => track.marks)
                        .filter(([start, length]) => start + length < from || start > to);
    const longest = d3.max(untimed, getLongestLength) || 0;
    return `The findings cover only the timed part, from ${formatTimestamp(from)} to ${
               formatTimestamp(to)}.` +
        (longest > getPauseTotals(recording).max ? ` A pause outside it took ${formatTime(longest)}.` : "");
}

/**
 * @param {Child[][]} sentences
 * @param {string} scope
 */
function createFindingsCard(sentences, scope) {
    const findings = createCard(
        "Findings", createElement("p", "caption scope", scope),
        createBulletList(sentences.filter(parts => parts.length)), createCaption(DISCLAIMER));
    findings.classList.add("findings");
    return findings;
}

/**
 * Returns warnings about conditions that make the statistics incomplete or unreliable.
 * @param {Recording} recording
 * @returns {string[]}
 */
function listWarnings({path, ending, result, length, events, reachedTimedPart, endsInPause}) {
    return [
        ending ? "" :
                 `is truncated after ${formatTime(length)} and ${formatCount(events, "event")}. The report ` +
                `covers the recorded part.${
                     result ? "" : " It has no latencies or counters, which are written last."}`,
        endsInPause ? "ends during a pause, which was longer than the part that is shown." : "",
        ending && ending.error ? `records a failed run: ${ending.error}` : "",
        ending && ending.dropped ?
            `lacks ${formatCount(ending.dropped, "event")} because the recorder ran out of memory.` :
            "",
        reachedTimedPart ? "" : "has no timed part, so its statistics cover the whole run, including setup.",
        result?.is_behind_rate ?
            "records a run that fell behind its --rate, so its latencies grow with its length." :
            "",
        result && result.oversubscribed ?
            "records a run with more threads than CPUs, so its times include scheduling delays." :
            "",
    ].filter(Boolean)
        .map(text => `${path} ${text}`);
}

/** @param {Recording} recording */
function describeLongestPause({worst: [pause], names, threads}) {
    if (!pause) return [];
    const {collectionCount, usage, step, part, partsLength} = analysePause(pause);
    const parts = emphasiseValues`The longest pause, ${formatTime(pause.length)}, was ${names[pause.name]}`;
    parts.push(` at ${formatTimestamp(pause.start)}`);
    parts.push(...(pause.cause ? emphasiseValues`, caused by ${names[pause.cause]}.` : ["."]));
    if (collectionCount > 1) parts.push(` It held ${collectionCount} collections.`);
    /** @type {Format} */
    const formatPauseFraction = ns => formatPercentage(Math.min(ns / pause.length, 1));
    if (pause.stop > pause.length / 4)
        parts.push(
            ` It spent ${formatPauseFraction(pause.stop)} of its time waiting for `,
            ...emphasiseValues`${pause.last === null ? "the threads" : threads[pause.last]} to stop.`);
    if (step && step.length > pause.length / 4)
        parts.push(
            ...emphasiseValues` Its step ${formatStepName(names, pause, step)} took `,
            `${formatPauseFraction(step.length)} of it.`);
    if (part && collectionCount <= 1 && partsLength < pause.length / 4)
        parts.push(` Its workers were busy for only ${formatTime(partsLength)} in total.`);
    else if (part && part.length > partsLength / 2)
        parts.push(...emphasiseValues` Its workers spent most of their time on ${names[part.name]}.`);
    if (usage && usage[0] !== usage[1])
        parts.push(` Heap usage changed from ${formatSize(usage[0])} to ${formatSize(usage[1])}.`);
    return parts;
}

/** @param {Recording} recording */
function describeStoppedTime(recording) {
    const {count, total} = getPauseTotals(recording);
    // A truncated recording may end during a pause of which it has no event.
    const verb = recording.ending && !recording.ending.dropped ? "occurred" : "was recorded";
    if (!count)
        return [`No stop-the-world pause ${verb} in the ${formatTime(getTimedLength(recording))} measured.`];
    const phases = getPhases(recording, "pause", "stop");
    const main = findMaxBy(phases, phase => phase.total) || phases[0];
    return [
        ...emphasiseValues`The world was stopped for ${
            formatPercentage(getStoppedFraction(recording))} of the time: `,
        `${formatTime(total)} in ${formatCount(count, "pause")}. `,
        ...emphasiseValues`Of that, ${getPhaseLabel(recording, main)} took `,
        `${formatPercentage(main.total / (total || 1))}.`,
    ];
}

/** @param {Recording} recording */
function describeLongestStall(recording) {
    const {longestStall: stall, names, threads} = recording;
    // A mutator that waits for the collection it triggered stalls slightly longer than the pause, so such a
    // stall is not reported.
    if (!stall || stall.length < 1.25 * getPauseTotals(recording).max) return [];
    return [
        ...emphasiseValues`A stall exceeded the longest pause: ${threads[stall.thread]} was stalled for ${
            formatTime(stall.length)}`,
        ` (${names[stall.name]}) at ${formatTimestamp(stall.start)}.`,
    ];
}

/** @param {Recording} recording */
function describeUtilisation({utilisation}) {
    // The curve is not monotonic, so use the window after the last one with utilisation below 50%.
    const lastLowIndex = utilisation.map(([, fraction]) => fraction < 0.5).lastIndexOf(true);
    if (lastLowIndex < 0) return [];
    const [length, fraction] = utilisation[lastLowIndex + 1] || utilisation[lastLowIndex];
    return fraction < 0.5 ?
        emphasiseValues`Even in a window of ${formatTime(length)}, minimum mutator utilisation was only ${
            formatPercentage(fraction)}.` :
        emphasiseValues`Every mutator could run for at least ${
            formatPercentage(Math.floor(100 * fraction) / 100)} of any ${formatTime(length)} window.`;
}

/** @param {Recording} recording */
function describeLatency(recording) {
    const latencyKind = selectLatency([recording]);
    const latency = latencyKind.getBuckets(recording);
    if (!latency.length) return [];
    const rate = recording.result && recording.result.rate;
    const [p99, longest] = [990, 1000].map(perMille => formatTime(getPercentile(latency, perMille)));
    const withoutRate = latencyKind === METERED_LATENCY ?
        ", measured from when each sample was due at the run's mean rate." :
        ". Without --rate a long pause is only one sample, so the percentiles are underestimated.";
    return [
        latencyKind.title,
        ...emphasiseValues` was at most ${p99} in 99% of samples, and ${longest} at worst`,
        rate ? `, measured from each scheduled start at ${formatNumber(rate)} operations a second.` :
               withoutRate,
    ];
}

/** @param {Recording} recording */
function describePredictions({predictions: {count, overruns, medianRatio}}) {
    return count ?
        [
            ...emphasiseValues`The median pause took ${
                formatPercentage(medianRatio)} of what the collector predicted; `,
            `${formatNumber(overruns)} of ${formatNumber(count)} took longer than predicted.`,
        ] :
        [];
}

/** @param {Recording} recording */
function describeRecording(recording) {
    return [
        describeLongestPause(recording),
        describeStoppedTime(recording),
        describeStalls(getStalls(recording)),
        describeLongestStall(recording),
        describeUtilisation(recording),
        describeLatency(recording),
        describePredictions(recording),
    ];
}

/**
 * Returns the names of the parameters of the work in which `recordings` differ.
 * @param {Recording[]} recordings
 */
function listWorkDifferences(recordings) {
    /** @type {(getters: Record<string, (recording: Recording) => unknown>) => string[]} */
    const listDifferences = getters =>
        Object.keys(getters).filter(name => new Set(recordings.map(getters[name])).size > 1);
    const parameters = listDifferences({
        "workload": ({header}) => header.workload,
        "thread count": ({header}) => header.threads,
        "seed": ({header}) => header.seed,
        "scale": ({result}) => result?.scale,
        "length": ({result}) => result?.length,
        "rate": ({result}) => result?.rate || 0,
    });
    // With equal parameters, two runs may still have read different profiles or programs.
    return parameters.length ?
        parameters :
        listDifferences(
            {"operation count": ({result}) => result?.ops, "checksum": ({result}) => result?.checksum});
}

/** @param {Run[]} runs */
function describeRunDifferences(runs) {
    const finished = runs.filter(run => isFinished(run.recording));
    /**
     * @type {(subject: string, candidates: Run[], getValue: (recording: Recording) => number, format: Format)
     *     => Child[]}
     */
    const describeRange = (subject, candidates, getValue, format) => {
        const [low, high] = [-1, 1].map(sign => findMaxBy(candidates, run => sign * getValue(run.recording)));
        return !low || !high || low === high ? [] : [
            subject,
            ...emphasiseValues` ranged from ${format(getValue(low.recording))} in ${low.label}`,
            ...emphasiseValues` to ${format(getValue(high.recording))} in ${high.label}.`,
        ];
    };
    const differences = listWorkDifferences(finished.map(run => run.recording));
    // At a fixed rate, the schedule determines the time.
    const isTimeComparable = !differences.length && !finished.some(run => run.recording.result?.rate);
    const worst = findMaxBy(runs, run => getPauseTotals(run.recording).max) || runs[0];
    const cause = describeLongestPause(worst.recording);
    return [
        describeRange("The longest pause", runs, recording => getPauseTotals(recording).max, formatTime),
        describeRange("The fraction of time stopped", runs, getStoppedFraction, formatPercentage),
        describeRange("The longest stall", runs, recording => getStalls(recording).max, formatTime),
        describeRange(
            "A mutator's total stall time", runs, recording => getStalls(recording).total, formatTime),
        isTimeComparable ? describeRange("The time for the same work", finished, getTimedLength, formatTime) :
                           [],
        cause.length ? [...emphasiseValues`In ${worst.label}: `, ...cause] : [],
        differences.length ?
            [`These runs did not all do the same work: they differ in ${differences.join(", ")}.`] :
            [],
        ["Each recording is one run, so differences may be noise. Use tricolor compare to test them."],
    ];
}

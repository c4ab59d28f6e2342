// Number formatting and array utilities.

/** @type {[number, string][]} */
const TIME_UNITS = [[1, "ns"], [1e3, "µs"], [1e6, "ms"], [1e9, "s"]];
/** @type {[number, string][]} */
const SIZE_UNITS = [[1, "B"], [2 ** 10, "KiB"], [2 ** 20, "MiB"], [2 ** 30, "GiB"], [2 ** 40, "TiB"]];
const EXACT = new Intl.NumberFormat("en", {maximumFractionDigits: 6});

/** @type {Format} */
const formatNumber = value => EXACT.format(value);

/** @type {Format} */
const formatRounded = value => formatNumber(value >= 1000 ? Math.round(value) : Number(value.toPrecision(3)));

/** @type {(units: [number, string][], value: number) => [number, string]} */
const selectUnit = (units, value) => units.filter(([size]) => size <= value).pop() || units[0];

/** @type {(units: [number, string][]) => Format} */
const createUnitFormatter = units => value => {
    const [size, unit] = selectUnit(units, value);
    return `${formatRounded(value / size)}\u00a0${unit}`.trim();
};

/** @type {Format} */
const formatTime = ns => createUnitFormatter(TIME_UNITS)(ns);

/** @type {Format} */
const formatSize = bytes => createUnitFormatter(SIZE_UNITS)(bytes);

/** @type {Format} */
const formatTimestamp = ns => `${(ns / 1e9).toFixed(3)}\u00a0s`;

/** @type {Format} */
const formatPercentage = fraction =>
    `${formatNumber(Number((100 * fraction).toPrecision(fraction < 0.995 ? 2 : 3)))}%`;

/** @type {(count: number, noun: string) => string} */
const formatCount = (count, noun) => `${formatNumber(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @type {(names: string[]) => string[]} */
const disambiguateNames = names => names.map((name, i) => {
    const duplicateIndexes = d3.range(names.length).filter(other => names[other] === name);
    return duplicateIndexes.length > 1 ? `${name} ${duplicateIndexes.indexOf(i) + 1}` : name;
});

/** @type {<T>(items: T[]) => T[]} */
const removeDuplicates = items => [...new Set(items)];

/** @type {<T>(items: T[], getScore: (item: T) => number) => T | undefined} */
const findMaxBy = (items, getScore) =>
    items.length ? items.reduce((best, item) => getScore(item) > getScore(best) ? item : best) : undefined;

/** @type {<T, K>(items: T[], getKey: (item: T) => K) => [K, T[]][]} */
const groupBy = (items, getKey) => {
    const groups = new Map();
    for (const item of items)
        (groups.get(getKey(item)) || groups.set(getKey(item), []).get(getKey(item))).push(item);
    return [...groups];
};

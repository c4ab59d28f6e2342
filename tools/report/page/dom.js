// Creates DOM elements. Strings are inserted only as text nodes, so no name can be parsed as markup.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {Child[]} children
 */
function createElement(tag, className, ...children) {
    const node = document.createElement(tag);
    if (className) node.className = className;
    node.append(...children);
    return node;
}

/** @type {(label: string, onClick: () => void) => HTMLButtonElement} */
const createButton = (label, onClick) =>
    Object.assign(createElement("button", "", label), {onclick: onClick});

/**
 * After Back or a reload, a browser restores a control's value without an event, so its plot would show
 * another value.
 * @type {<Control extends HTMLElement>(control: Control) => Control}
 */
const disableValueRestoration = control => Object.assign(control, {autocomplete: "off"});

/** @type {(text: string) => HTMLElement} */
const createCaption = text => createElement("p", "caption", text);

/** @type {(text: string) => HTMLElement} */
const createHeading = text => createElement("h2", "", text);

/** @type {(text: string) => HTMLElement} */
const createWarning = text => createElement("p", "warning", text);

/** @type {(title: string, ...children: Child[]) => HTMLElement} */
const createCard = (title, ...children) =>
    createElement("section", "card", createElement("h3", "", title), ...children);

/** @type {(title: string, ...children: Child[]) => HTMLElement} */
const createCollapsibleCard = (title, ...children) =>
    createElement("details", "card", createElement("summary", "", title), ...children);

/** @type {(sentences: Child[][]) => HTMLElement} */
const createBulletList = sentences =>
    createElement("ul", "", ...sentences.map(parts => createElement("li", "", ...parts)));

/**
 * @param {string[]} titles The title of a numeric column starts with "#".
 * @param {Child[][]} rows
 */
function createTable(titles, rows) {
    const classes = titles.map(title => title.startsWith("#") ? "number" : "");
    /** @type {(tag: "th" | "td", cells: Child[]) => HTMLElement} */
    const createRow = (tag, cells) =>
        createElement("tr", "", ...cells.map((cell, i) => createElement(tag, classes[i], cell)));
    const head = createRow("th", titles.map(title => title.replace(/^#/, "")));
    return createElement(
        "div", "scroll", createElement("table", "", head, ...rows.map(cells => createRow("td", cells))));
}

/** @param {Properties} properties */
function createPropertyTable(properties) {
    /** @type {(value: unknown) => string} */
    const formatValue = value => typeof value === "string" ? value : JSON.stringify(value);
    return createTable(
        ["Name", "Value"], Object.entries(properties).map(([name, value]) => [name, formatValue(value)]));
}

/**
 * A template tag that renders the interpolated values in bold.
 * @param {TemplateStringsArray} words
 * @param {string[]} values
 * @returns {Child[]}
 */
function emphasiseValues(words, ...values) {
    return words.flatMap((text, i) => i < values.length ? [text, createElement("b", "", values[i])] : [text]);
}

/**
 * @param {MouseEvent} event
 * @param {string} text An empty string hides the tooltip.
 */
function showTooltip(event, text) {
    const tooltip = /** @type {HTMLElement} */ (document.getElementById("tooltip"));
    tooltip.textContent = text;
    tooltip.hidden = !text;
    tooltip.style.left =
        `${Math.max(Math.min(event.clientX + 14, innerWidth - tooltip.offsetWidth - 24), 0)}px`;
    tooltip.style.top = `${Math.min(event.clientY + 16, innerHeight - tooltip.offsetHeight - 8)}px`;
}

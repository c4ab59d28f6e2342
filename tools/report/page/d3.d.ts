// The part of D3 version 3 that the page uses. Debian has no declarations for it.

declare namespace d3 {
    interface Selection {
        append(name: string): Selection;
        attr(values: Record<string, string|number|null|undefined>): Selection;
        call(apply: (selection: Selection) => void): Selection;
        node(): SVGGraphicsElement;
        remove(): Selection;
        selectAll(selector: string): Selection;
        text(text: string): Selection;
    }

    interface Scale {
        (value: number): number;
        clamp(isClamped: boolean): Scale;
        domain(): Range2;
        domain(values: number[]): Scale;
        invert(position: number): number;
        nice(count?: number): Scale;
        range(positions: number[]): Scale;
        ticks(count?: number): number[];
    }

    interface AxisDrawer {
        (selection: Selection): void;
        orient(side: "left"|"bottom"): AxisDrawer;
        scale(scale: Scale): AxisDrawer;
        tickFormat(format: Format): AxisDrawer;
        tickPadding(pixels: number): AxisDrawer;
        tickSize(inner: number, outer: number): AxisDrawer;
        tickValues(values: number[]): AxisDrawer;
    }

    interface Brush {
        (selection: Selection): void;
        clear(): Brush;
        empty(): boolean;
        extent(): Range2;
        on(event: "brushend", listener: () => void): Brush;
        x(scale: Scale): Brush;
    }

    function select(node: Element): Selection;
    function range(count: number): number[];
    function sum<T>(items: T[], value: (item: T) => number): number;
    function max<T>(items: T[], value: (item: T) => number): number|undefined;
    function min<T>(items: T[], value: (item: T) => number): number|undefined;

    const scale: {linear(): Scale, log(): Scale};
    const svg: {axis(): AxisDrawer, brush(): Brush, line(): (points: Range2[]) => string};
}

#include "report.h"

#include "object_name.h"
#include "shadow_graph.h"
#include "source_line.h"
#include "test_context.h"
#include "trace.h"
#include "trace_slice.h"

constexpr size_t MAX_BODY_LINES = 15;
constexpr size_t MAX_STACK_LINES = 6;
constexpr size_t MAX_PATH_EDGES = 4;
constexpr size_t MAX_DRAWN_OBJECTS = 120;

static const char *const colour_names[] = {"uncoloured", "white", "grey", "black"};

/* The last edge of a shortest path from a root to an object. */
struct parent_edge {
    bool is_reachable;
    object_id holder; /* 0 for a register. */
    uint32_t slot;
};

/* A breadth-first spanning tree of the shadow graph. */
struct spanning_tree {
    struct parent_edge *parents; /* Indexed by id. */
    LIST(object_id) visited;     /* In breadth-first order. */
};

static void add_to_tree(struct spanning_tree *tree, object_id id, object_id holder, uint32_t slot) {
    if (!graph_find_object(id) || tree->parents[id].is_reachable)
        return;
    tree->parents[id] = (struct parent_edge){true, holder, slot};
    LIST_ADD(tree->visited) = id;
}

static struct spanning_tree build_spanning_tree(void) {
    struct spanning_tree tree = {.parents = calloc(graph_get_id_limit(), sizeof *tree.parents)};
    add_to_tree(&tree, GLOBALS_ID, 0, 0);
    for (uint32_t actor = 0; actor < LOG_COUNT; actor++)
        for (uint32_t i = 0; current_test.logs[actor].register_slots && i < REGISTER_COUNT; i++)
            add_to_tree(&tree, current_test.logs[actor].expected_registers[i].id, 0,
                        get_register_index(actor, i));
    for (size_t i = 0; i < tree.visited.count; i++) {
        const struct shadow_object *const object = graph_find_object(tree.visited.items[i]);
        for (uint32_t slot = 0; slot < get_slot_count(object->descriptor); slot++)
            add_to_tree(&tree, graph_get_expected_value(object, slot), object->descriptor.id, slot);
    }
    return tree;
}

/* A long path is abbreviated to its root and its last MAX_PATH_EDGES edges. */
static void print_path_edges(FILE *out, const struct spanning_tree *tree, object_id id, size_t depth) {
    const struct parent_edge parent = tree->parents[id];
    if (parent.holder >= FIRST_OBJECT_ID)
        print_path_edges(out, tree, parent.holder, depth + 1);
    if (parent.holder < FIRST_OBJECT_ID || depth < MAX_PATH_EDGES)
        fprintf(out, "%s -> ", format_slot_name(parent.holder, parent.slot).text);
    else if (depth == MAX_PATH_EDGES)
        fputs("... -> ", out);
}

static void print_path(FILE *out, const struct spanning_tree *tree, object_id id) {
    const struct shadow_object *const object = graph_find_object(id);
    if (!object)
        return;
    fputs("Path: ", out);
    if (tree->parents[id].is_reachable)
        print_path_edges(out, tree, id, 0);
    else
        fputs("no root currently reaches ", out);
    fputs(format_object_name(id).text, out);
    if (object->colour != TRI_UNCOLOURED)
        fprintf(out, " (%s)", colour_names[object->colour]);
    fputc('\n', out);
}

static void draw_object(FILE *out, const struct shadow_object *object, object_id highlighted) {
    static const char *const styles[] = {"fillcolor=lightblue", "fillcolor=white", "fillcolor=grey",
                                         "fillcolor=black, fontcolor=white"};
    const object_id id = object->descriptor.id;
    if (id == GLOBALS_ID)
        fprintf(out, "  %u [label=\"globals\", shape=box, style=solid];\n", id);
    else
        fprintf(out, "  %u [label=\"%s\", %s%s];\n", id, format_object_name(id).text, styles[object->colour],
                id == highlighted ? ", color=red, penwidth=4" : "");
    for (uint32_t slot = 0; slot < get_slot_count(object->descriptor); slot++) {
        const object_id target = graph_get_expected_value(object, slot);
        if (target)
            fprintf(out, "  %u -> %u [label=%u%s%s];\n", id, target, slot,
                    is_box_kind(object->descriptor.kind) ? ", style=dashed" : "",
                    target == highlighted ? ", color=red" : "");
    }
}

/* Draws the objects nearest to the roots, and always `highlighted`. */
static void draw_graph(FILE *out, const struct spanning_tree *tree, object_id highlighted) {
    fputs("digraph heap {\n  rankdir=LR;\n  node [style=filled];\n", out);
    for (size_t i = 0; i < tree->visited.count; i++) {
        const object_id id = tree->visited.items[i];
        const struct parent_edge parent = tree->parents[id];
        if (id != highlighted && (i >= MAX_DRAWN_OBJECTS || ftell(out) > (long)MAX_GRAPH_BYTES / 2))
            continue;
        draw_object(out, graph_find_object(id), highlighted);
        if (!parent.holder && id != GLOBALS_ID)
            fprintf(out, "  \"%1$s\" [shape=box, style=solid];\n  \"%1$s\" -> %2$u;\n",
                    format_slot_name(0, parent.slot).text, id);
    }
    if (graph_find_object(highlighted) && !tree->parents[highlighted].is_reachable)
        draw_object(out, graph_find_object(highlighted), highlighted);
    fputs("}\n", out);
}

size_t print_stack(FILE *out) {
    struct source_line lines[MAX_STACK_LINES];
    const size_t count = get_backtrace(lines, MAX_STACK_LINES);
    for (size_t i = 0; i < count; i++)
        fprintf(out, "  %s %s\n", i ? "from" : "  at", lines[i].text);
    return count;
}

static object_id find_affected_object(const struct violation *violation) {
    const struct shadow_object *const holder = graph_find_object(violation->holder);
    if (violation->is_about_slot_value && !violation->holder)
        return get_expected_register_value(violation->slot);
    if (violation->is_about_slot_value && holder)
        return graph_get_expected_value(holder, violation->slot);
    return violation->address ? trace_find_object_at(violation->address) : violation->object;
}

/* Prints the phase and thread in which `violation` was detected. Returns the number of further lines that it
 * printed. */
static size_t print_detection_context(FILE *out, const struct violation *violation) {
    const struct tri_phase *const pause = __atomic_load_n(&current_test.pause_phase, __ATOMIC_RELAXED);
    const struct tri_phase *const phase =
        pause ?: __atomic_load_n(&current_test.concurrent_phase, __ATOMIC_RELAXED);
    if (phase)
        fprintf(out, "Detected in phase '%s'", phase->name);
    else
        fputs("Detected between phases", out);
    if (sim_is_running())
        fprintf(out, ", on thread '%s'.\n", sim_get_thread_name(sim_get_thread()));
    else
        fputs(", on a real thread.\n", out);
    for (size_t i = 0; i < violation->thread_count; i++) {
        const struct thread_location location = violation->threads[i];
        print_event_row(out, location.thread, "", location.activity, location.code_offset);
    }
    return violation->thread_count + (violation->should_print_stack ? print_stack(out) : 0);
}

void write_report(struct test_result *result, const struct violation *violation) {
    FILE *const out = fmemopen(result->report, sizeof result->report, "w");
    setvbuf(out, nullptr, _IONBF, 0); /* A second failure during the report must not lose the text so far. */
    const size_t line_count = print_detection_context(out, violation);

    /* With real threads, the logs and the shadow graph can be read only during an inspection. */
    if (current_test.heap && (sim_is_running() || current_test.is_inspecting)) {
        graph_apply_logs(current_test.logs, LOG_COUNT, &(struct log_entry){});
        const object_id object = find_affected_object(violation);
        const struct spanning_tree tree = build_spanning_tree();
        print_path(out, &tree, object);
        if (object || !violation->thread_count)
            print_trace_slice(out, object, MAX_BODY_LINES - tri_min(line_count, MAX_BODY_LINES));
        FILE *const graph = fmemopen(result->graph, sizeof result->graph, "w");
        draw_graph(graph, &tree, object);
        fclose(graph);
        free(tree.parents);
        free(tree.visited.items);
    }
    fclose(out);
}

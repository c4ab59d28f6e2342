#include "runtime/heap.h"
#include "runtime/memory.h"

#include <stdlib.h>

static constexpr uint32_t HASH_BYTES = sizeof(uint32_t);

static struct tri_type_info make_array_info(const char *name, size_t element_bytes, bool is_hashed) {
    return (struct tri_type_info){
        .name = name,
        .fixed_bytes = (uint32_t)sizeof(tri_header) + (is_hashed ? HASH_BYTES : 0),
        .element_shift = (uint8_t)tri_log2(element_bytes ? element_bytes : sizeof(tri_slot)),
        .shape = element_bytes ? TRI_SHAPE_DATA : TRI_SHAPE_REFS,
        .is_array = true,
        .is_hashed = is_hashed,
    };
}

static struct tri_type_info make_builtin_struct_info(const char *name, enum tri_shape shape,
                                                     size_t size_bytes, uint32_t slot_count) {
    return (struct tri_type_info){.name = name,
                                  .fixed_bytes = (uint32_t)(sizeof(tri_header) + size_bytes),
                                  .shape = (uint8_t)shape,
                                  .needs_slow_scan = shape == TRI_SHAPE_WEAK,
                                  .run = {0, slot_count}};
}

static void define_builtins(struct tri_type_info *table) {
    const size_t reference_bytes = sizeof(struct tri_reference);
    /* The shape makes a collector keep a placeholder among the objects with slots. The second fixed word lets
     * the length cover the longest hashed array. */
    table[TRI_TYPE_PLACEHOLDER] = make_array_info("placeholder", TRI_WORD_BYTES, false);
    table[TRI_TYPE_PLACEHOLDER].shape = TRI_SHAPE_STRUCT;
    table[TRI_TYPE_PLACEHOLDER].fixed_bytes = TRI_PLACEHOLDER_FIXED_WORDS * TRI_WORD_BYTES;
    table[TRI_TYPE_FILLER] = make_array_info("filler", TRI_WORD_BYTES, false);
    table[TRI_TYPE_REFS] = make_array_info("refs", 0, false);
    table[TRI_TYPE_BYTES] = make_array_info("bytes", 1, false);
    table[TRI_TYPE_WORDS] = make_array_info("words", TRI_WORD_BYTES, false);
    table[TRI_TYPE_SOFT] =
        make_builtin_struct_info("soft", TRI_SHAPE_WEAK, reference_bytes, TRI_REFERENCE_SLOTS);
    table[TRI_TYPE_WEAK] =
        make_builtin_struct_info("weak", TRI_SHAPE_WEAK, reference_bytes, TRI_REFERENCE_SLOTS);
    table[TRI_TYPE_PHANTOM] =
        make_builtin_struct_info("phantom", TRI_SHAPE_WEAK, reference_bytes, TRI_REFERENCE_SLOTS);
    table[TRI_TYPE_EPHEMERON] =
        make_builtin_struct_info("ephemeron", TRI_SHAPE_WEAK, 2 * sizeof(tri_slot), 2);
    table[TRI_TYPE_QUEUE] = make_builtin_struct_info("queue", TRI_SHAPE_STRUCT, sizeof(tri_slot), 1);
    table[TRI_TYPE_LOADER] = make_builtin_struct_info("loader", TRI_SHAPE_STRUCT, sizeof(tri_slot), 1);
    table[TRI_TYPE_FINALIZER] = make_builtin_struct_info("finalizer", TRI_SHAPE_WEAK,
                                                         sizeof(struct tri_finalizer), TRI_REFERENCE_SLOTS);
    table[TRI_TYPE_INTERN_ENTRY] =
        make_builtin_struct_info("intern entry", TRI_SHAPE_WEAK, sizeof(struct tri_intern_entry), 1);
}

static void close_metaspace(void *context) {
    struct tri_types *const types = context;
    for (uint32_t id = TRI_BUILTIN_TYPES; id < types->next_id; id++)
        tri_arena_free(types->arena, types->metadata[id]);
    tri_arena_close(types->arena);
}

bool tri_types_init(struct tri_heap *heap, struct tri_error *error) {
    struct tri_types *const types = &heap->types;
    /* One reservation contains four arrays that have an element for each type id. */
    const size_t entry_bytes =
        sizeof *types->table + sizeof(void *) + sizeof(tri_slot) + sizeof *types->free_ids;
    heap->objects.types = types->table = tri_heap_allocate_table(heap, TRI_MAX_TYPES * entry_bytes, error);
    if (!types->table)
        return false;
    tri_slot *const class_roots = heap->roots.tables[TRI_CLASS_ROOTS].first =
        (tri_slot *)(types->table + TRI_MAX_TYPES);
    types->metadata = (struct tri_metadata **)(class_roots + TRI_MAX_TYPES);
    types->free_ids = (uint32_t *)(types->metadata + TRI_MAX_TYPES);
    types->next_id = TRI_BUILTIN_TYPES;
    types->allows_unloading = tri_flag_bool(heap->settings, "ClassUnloading");
    define_builtins(types->table);
    const size_t limit_bytes = tri_flag_size(heap->settings, "MaxMetaspaceSize");
    tri_quota_init(&types->metaspace, "Metadata GC Threshold", tri_flag_size(heap->settings, "MetaspaceSize"),
                   limit_bytes ? limit_bytes : SIZE_MAX);
    types->arena = tri_heap_open_arena(error);
    return types->arena && tri_heap_add_cleanup(heap, close_metaspace, types, error);
}

bool tri_is_valid_header(const struct tri_heap *heap, tri_header header) {
    const uint32_t id = tri_get_header_type(header);
    if (id == TRI_TYPE_PLACEHOLDER) /* A zeroed word has this id too. */
        return tri_size_words(heap->objects, header) > TRI_PIECE_WORDS;
    return id != TRI_TYPE_FILLER && heap->types.table[id].fixed_bytes != 0;
}

/* ---- Metadata ---- */

static int compare_runs(const void *a, const void *b) {
    const uint32_t first_a = ((const struct tri_slot_run *)a)->first;
    const uint32_t first_b = ((const struct tri_slot_run *)b)->first;
    return (first_a > first_b) - (first_a < first_b);
}

/* Converts `layout->fields` to runs in ascending order, terminated by an empty run. `runs` has a capacity of
 * `layout->field_count` + 1. */
static bool compute_slot_runs(const struct tri_layout *layout, struct tri_slot_run *runs,
                              struct tri_error *error) {
    for (size_t i = 0; i < layout->field_count; i++) {
        const size_t offset = layout->fields[i].offset_bytes;
        if (offset % sizeof(tri_slot) || offset / sizeof(tri_slot) >= layout->size_bytes / sizeof(tri_slot))
            return tri_fail(error, TRI_BAD_INPUT,
                            "type '%s': the slot at offset %zu is misaligned or beyond its %zu bytes",
                            layout->name, offset, layout->size_bytes);
        runs[i] = (struct tri_slot_run){(uint32_t)(offset / sizeof(tri_slot)), 1};
    }
    qsort(runs, layout->field_count, sizeof *runs, compare_runs);

    struct tri_slot_run *last = runs;
    for (const struct tri_slot_run *next = runs + 1; next < runs + layout->field_count; next++) {
        if (next->first < last->first + last->count)
            return tri_fail(error, TRI_BAD_INPUT, "type '%s': the slot at offset %zu is listed twice",
                            layout->name, next->first * sizeof(tri_slot));
        if (next->first == last->first + last->count)
            last->count++;
        else
            *++last = *next;
    }
    last[1].count = 0;
    return true;
}

static bool check_name(const char *name, struct tri_error *error) {
    if (!name)
        tri_fail(error, TRI_BAD_INPUT, "layout->name is null; a type needs a name");
    return name;
}

static bool check_size(const char *name, const char *parameter, size_t size_bytes, struct tri_error *error) {
    return size_bytes <= TRI_MAX_STRUCT_BYTES ||
           tri_fail(error, TRI_BAD_INPUT, "type '%s': %s (%zu) is over the limit of %zu", name, parameter,
                    size_bytes, TRI_MAX_STRUCT_BYTES);
}

bool tri_fail_metaspace(const struct tri_heap *heap, const char *name, size_t size_bytes,
                        struct tri_error *error) {
    if (__atomic_load_n(&heap->types.type_count, __ATOMIC_RELAXED) == TRI_MAX_TYPES - TRI_BUILTIN_TYPES)
        return tri_fail(error, TRI_OUT_OF_MEMORY, "type '%s': a heap has at most %d types", name,
                        TRI_MAX_TYPES - TRI_BUILTIN_TYPES);
    return tri_fail(error, TRI_OUT_OF_MEMORY,
                    "Metaspace: cannot allocate the type '%s' of %zu bytes with %zu KiB in use", name,
                    size_bytes, tri_quota_get_used_bytes(&heap->types.metaspace) / TRI_KIB);
}

static struct tri_metadata *allocate_metadata(struct tri_heap *heap, struct tri_type_info info,
                                              size_t run_count, size_t native_bytes,
                                              struct tri_error *error) {
    if (!check_size(info.name, "native_bytes", native_bytes, error))
        return nullptr;
    const size_t name_offset = sizeof(struct tri_metadata) + run_count * sizeof(struct tri_slot_run);
    const size_t name_bytes = strlen(info.name) + 1;
    const size_t native_offset = tri_round_up(name_offset + name_bytes, alignof(max_align_t));
    const size_t size_bytes = native_offset + native_bytes;
    if (size_bytes > heap->types.metaspace.limit_bytes) {
        tri_fail_metaspace(heap, info.name, size_bytes, error);
        return nullptr;
    }
    char *const block = tri_arena_allocate(heap->types.arena, size_bytes);
    if (!block) {
        tri_fail_native_memory(error);
        return nullptr;
    }
    struct tri_metadata *const metadata = (struct tri_metadata *)block;
    *metadata =
        (struct tri_metadata){.info = info, .size_bytes = size_bytes, .native = block + native_offset};
    metadata->info.name = memcpy(block + name_offset, info.name, name_bytes);
    return metadata;
}

void tri_free_type_metadata(struct tri_heap *heap, struct tri_metadata *metadata) {
    tri_arena_free(heap->types.arena, metadata);
}

struct tri_metadata *tri_create_struct_metadata(struct tri_heap *heap, const struct tri_layout *layout,
                                                size_t native_bytes, struct tri_error *error) {
    if (!check_name(layout->name, error) ||
        !check_size(layout->name, "size_bytes", layout->size_bytes, error))
        return nullptr;
    const struct tri_type_info info = {
        .name = layout->name,
        .fixed_bytes =
            (uint32_t)(sizeof(tri_header) + layout->size_bytes) + (layout->hashed ? HASH_BYTES : 0),
        .shape = layout->field_count ? TRI_SHAPE_STRUCT : TRI_SHAPE_DATA,
        .is_hashed = layout->hashed,
    };
    struct tri_metadata *const metadata =
        allocate_metadata(heap, info, layout->field_count + 1, native_bytes, error);
    if (!metadata || !layout->field_count)
        return metadata;
    if (!compute_slot_runs(layout, metadata->runs, error)) {
        tri_free_type_metadata(heap, metadata);
        return nullptr;
    }
    metadata->info.run = metadata->runs[0];
    metadata->info.more_runs = metadata->runs[1].count ? &metadata->runs[1] : nullptr;
    return metadata;
}

struct tri_metadata *tri_create_array_metadata(struct tri_heap *heap, const struct tri_array_layout *layout,
                                               size_t native_bytes, struct tri_error *error) {
    if (!check_name(layout->name, error))
        return nullptr;
    const size_t element_bytes = layout->element_bytes;
    if (element_bytes <= TRI_WORD_BYTES && !(element_bytes & (element_bytes - 1)))
        return allocate_metadata(heap, make_array_info(layout->name, element_bytes, layout->hashed), 0,
                                 native_bytes, error);
    tri_fail(error, TRI_BAD_INPUT,
             "type '%s': invalid element_bytes %zu; expected 1, 2, 4 or 8, or 0 for references", layout->name,
             element_bytes);
    return nullptr;
}

tri_type tri_make_struct_type(const struct tri_metadata *metadata) {
    return (tri_type){metadata->id, (uint32_t)tri_divide_up(metadata->info.fixed_bytes, TRI_WORD_BYTES)};
}

tri_array_type tri_make_array_type(const struct tri_metadata *metadata) {
    return (tri_array_type){metadata->id, metadata->info.element_shift, (uint16_t)metadata->info.fixed_bytes};
}

/* ---- The type table ---- */

bool tri_register_type(struct tri_heap *heap, struct tri_metadata *metadata) {
    struct tri_types *const types = &heap->types;
    if (!types->free_id_count && types->next_id == TRI_MAX_TYPES)
        return false;
    metadata->id = types->free_id_count ? types->free_ids[--types->free_id_count] : types->next_id++;
    types->metadata[metadata->id] = metadata;
    types->table[metadata->id] = metadata->info;
    __atomic_store_n(&types->type_count, types->type_count + 1, __ATOMIC_RELAXED);
    return true;
}

void tri_unregister_type(struct tri_heap *heap, uint32_t id) {
    struct tri_types *const types = &heap->types;
    tri_free_type_metadata(heap, types->metadata[id]);
    types->metadata[id] = nullptr;
    types->table[id] = (struct tri_type_info){};
    types->free_ids[types->free_id_count++] = id;
    __atomic_store_n(&types->type_count, types->type_count - 1, __ATOMIC_RELAXED);
}

struct definition {
    struct tri_heap *heap;
    struct tri_metadata *metadata;
};

static bool register_definition(void *context) {
    const struct definition *const definition = context;
    return tri_register_type(definition->heap, definition->metadata);
}

static bool register_or_free_metadata(struct tri_heap *heap, struct tri_metadata *metadata,
                                      struct tri_error *error) {
    if (!metadata)
        return false;
    if (tri_quota_try_allocate(&heap->types.metaspace, metadata->size_bytes, register_definition,
                               &(struct definition){heap, metadata}))
        return true;
    tri_fail_metaspace(heap, metadata->info.name, metadata->size_bytes, error);
    tri_free_type_metadata(heap, metadata);
    return false;
}

bool tri_define_type(struct tri_heap *heap, const struct tri_layout *layout, tri_type *type,
                     struct tri_error *error) {
    struct tri_metadata *const metadata = tri_create_struct_metadata(heap, layout, 0, error);
    if (!register_or_free_metadata(heap, metadata, error))
        return false;
    *type = tri_make_struct_type(metadata);
    return true;
}

bool tri_define_array_type(struct tri_heap *heap, const struct tri_array_layout *layout, tri_array_type *type,
                           struct tri_error *error) {
    struct tri_metadata *const metadata = tri_create_array_metadata(heap, layout, 0, error);
    if (!register_or_free_metadata(heap, metadata, error))
        return false;
    *type = tri_make_array_type(metadata);
    return true;
}

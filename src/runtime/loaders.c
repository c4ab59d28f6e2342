/* Loaders and type unloading. Each loaded type has a class object in the heap, which refers to its loader and
 * its statics. The loader refers to a list of its class objects, so all of them are live or dead together.
 * toolkit/class_roots.h describes how an instance keeps its class object alive. */
#include "runtime/allocate.h"
#include "runtime/heap.h"

#include <tricolor/toolkit/class_roots.h>

/* A loader's only slot: the head of its list of class objects. */
#define FIRST_CLASS tri_element(0)

tri_ref tri_new_loader(struct tri_mutator *m) {
    return tri_new_builtin(m, TRI_TYPE_LOADER);
}

tri_ref tri_system_loader(struct tri_mutator *m) {
    if (tri_is_null(tri_get_runtime_root(m, TRI_SYSTEM_LOADER))) {
        const tri_ref loader = tri_new_loader(m);
        tri_lock(&m->heap->types.metaspace.lock);
        if (tri_is_null(tri_get_runtime_root(m, TRI_SYSTEM_LOADER)))
            tri_set_runtime_root(m, TRI_SYSTEM_LOADER, loader);
        tri_unlock(&m->heap->types.metaspace.lock);
    }
    return tri_get_runtime_root(m, TRI_SYSTEM_LOADER);
}

struct load_request {
    struct tri_mutator *m;
    struct tri_metadata *metadata;
    tri_root class;
};

/* Registers the type, links its class object to the loader, and sets its class root. It runs under the
 * metaspace lock. */
static bool register_class(void *context) {
    const struct load_request *const load_request = context;
    struct tri_mutator *const m = load_request->m;
    if (!tri_register_type(m->heap, load_request->metadata))
        return false;
    const tri_ref class = tri_get(load_request->class);
    const tri_ref loader = tri_load(m, class, tri_element(TRI_CLASS_LOADER));
    tri_store(m, class, tri_element(TRI_NEXT_CLASS), tri_load(m, loader, FIRST_CLASS));
    tri_store(m, loader, FIRST_CLASS, class);
    struct tri_slots *const class_roots = &m->heap->roots.tables[TRI_CLASS_ROOTS];
    class_roots->count = tri_max(class_roots->count, load_request->metadata->id + 1);
    tri_global_set(m, (struct tri_global *)&class_roots->first[load_request->metadata->id], class);
    return true;
}

static tri_ref create_class_object(struct tri_mutator *m, tri_root loader, size_t static_count) {
    const tri_root statics = tri_push(m, tri_new_refs(m, static_count));
    const tri_ref class = tri_is_null(tri_get(statics)) ? tri_null() : tri_new_refs(m, TRI_CLASS_SLOTS);
    if (!tri_is_null(class)) {
        tri_init(m, class, tri_element(TRI_CLASS_LOADER), tri_get(loader));
        tri_init(m, class, tri_element(TRI_CLASS_STATICS), tri_get(statics));
    }
    tri_pop(m, statics);
    return class;
}

static bool load_type(struct tri_mutator *m, tri_root loader, struct tri_metadata *metadata,
                      size_t static_count) {
    if (tri_is_null(tri_get(loader)) || tri_type_id(m, tri_get(loader)) != TRI_TYPE_LOADER)
        return tri_fail(tri_get_mutator_error(m), TRI_BAD_INPUT,
                        "type '%s': the loader argument is not a loader; expected a result of tri_new_loader "
                        "or tri_system_loader",
                        metadata->info.name);
    metadata->info.is_loaded = metadata->info.needs_slow_scan = true;
    if (metadata->info.shape == TRI_SHAPE_DATA)
        metadata->info.shape = TRI_SHAPE_STRUCT;
    struct load_request load_request = {m, metadata,
                                        tri_push(m, create_class_object(m, loader, static_count))};
    return !tri_is_null(tri_get(load_request.class)) &&
           (tri_quota_allocate(m, &m->heap->types.metaspace, metadata->size_bytes, register_class,
                               &load_request) ||
            tri_fail_metaspace(m->heap, metadata->info.name, metadata->size_bytes, tri_get_mutator_error(m)));
}

static bool load_type_or_free_metadata(struct tri_mutator *m, tri_ref loader, struct tri_metadata *metadata,
                                       size_t static_count) {
    if (!metadata)
        return false;
    const tri_root root = tri_push(m, loader);
    const bool is_loaded = load_type(m, root, metadata, static_count);
    tri_pop(m, root);
    if (!is_loaded)
        tri_free_type_metadata(m->heap, metadata);
    return is_loaded;
}

bool tri_load_type(struct tri_mutator *m, tri_ref loader, const struct tri_layout *layout,
                   struct tri_type_extras extras, tri_type *type) {
    struct tri_metadata *const metadata =
        tri_create_struct_metadata(m->heap, layout, extras.native_bytes, tri_get_mutator_error(m));
    if (!load_type_or_free_metadata(m, loader, metadata, extras.statics))
        return false;
    *type = tri_make_struct_type(metadata);
    return true;
}

bool tri_load_array_type(struct tri_mutator *m, tri_ref loader, const struct tri_array_layout *layout,
                         struct tri_type_extras extras, tri_array_type *type) {
    struct tri_metadata *const metadata =
        tri_create_array_metadata(m->heap, layout, extras.native_bytes, tri_get_mutator_error(m));
    if (!load_type_or_free_metadata(m, loader, metadata, extras.statics))
        return false;
    *type = tri_make_array_type(metadata);
    return true;
}

static tri_ref load_class_slot(struct tri_mutator *m, uint32_t type_id, size_t slot) {
    const tri_ref class =
        tri_global_get(m, (struct tri_global *)&m->heap->roots.tables[TRI_CLASS_ROOTS].first[type_id]);
    return tri_is_null(class) ? class : tri_load(m, class, tri_element(slot));
}

tri_ref tri_type_loader(struct tri_mutator *m, uint32_t type_id) {
    return load_class_slot(m, type_id, TRI_CLASS_LOADER);
}

tri_ref tri_type_statics(struct tri_mutator *m, uint32_t type_id) {
    return load_class_slot(m, type_id, TRI_CLASS_STATICS);
}

void *tri_type_native(struct tri_mutator *m, uint32_t type_id) {
    const struct tri_types *const types = &m->heap->types;
    return types->table[type_id].is_loaded ? types->metadata[type_id]->native : nullptr;
}

tri_slot *tri_get_class_root(const struct tri_heap *heap, tri_header header) {
    return &heap->roots.tables[TRI_CLASS_ROOTS].first[tri_get_header_type(header)];
}

/* ---- In a pause ---- */

void tri_unload_types(struct tri_heap *heap, tri_is_live_fn *is_live, tri_visit_fn *keep_alive,
                      void *context) {
    struct tri_types *const types = &heap->types;
    const struct tri_slots class_roots = heap->roots.tables[TRI_CLASS_ROOTS];
    size_t freed_bytes = 0;
    if (!class_roots.count)
        return;
    tri_lock(&types->metaspace.lock); /* An unattached thread may call tri_define_type during a pause. */
    for (uint32_t id = TRI_BUILTIN_TYPES; id < class_roots.count; id++) {
        const tri_ref class = tri_slot_read(&class_roots.first[id]);
        if (tri_is_null(class))
            continue;
        if (is_live(context, class)) {
            keep_alive(context, &class_roots.first[id]);
            continue;
        }
        tri_log(heap, tri_make_null_gc_id(), TRI_LOG_INFO, "class,unload", "unloading class %s",
                types->table[id].name);
        tri_slot_write(&class_roots.first[id], tri_null());
        freed_bytes += types->metadata[id]->size_bytes;
        tri_unregister_type(heap, id);
    }
    tri_quota_release(&types->metaspace, freed_bytes);
    tri_unlock(&types->metaspace.lock);
}

/* Parsers of HotSpot's log expect the compressed class space too, so it is logged as empty. */
void tri_log_metaspace(struct tri_heap *heap, size_t before_bytes) {
    const size_t before_kib = before_bytes / TRI_KIB;
    const size_t after_kib = tri_quota_get_used_bytes(&heap->types.metaspace) / TRI_KIB;
    tri_log(heap, tri_get_pause_id(heap), TRI_LOG_INFO, "gc,metaspace",
            "Metaspace: %zuK(%zuK)->%zuK(%zuK) NonClass: %zuK(%zuK)->%zuK(%zuK) Class: 0K(0K)->0K(0K)",
            before_kib, before_kib, after_kib, after_kib, before_kib, before_kib, after_kib, after_kib);
}

#include <tricolor/toolkit/sizing.h>

#include <tricolor/toolkit/bitmap.h>

static const struct tri_flag generational_flags[] = {
    TRI_SIZE_FLAG("NewSize", 0,
                  "Initial and minimum size of the young generation. -Xmn sets both NewSize and MaxNewSize.",
                  .derived = "from the initial heap"),
    TRI_SIZE_FLAG("MaxNewSize", 0, "Maximum size of the young generation.",
                  .derived = "from the maximum heap"),
    TRI_INT_FLAG("NewRatio", 2, 1, INT32_MAX,
                 "Ratio of the old generation size to the young generation size.",
                 .stress = {.low = 1, .high = 6}),
    TRI_INT_FLAG("SurvivorRatio", 8, 1, INT32_MAX,
                 "Ratio of the size of eden to the size of one survivor space.",
                 .stress = {.low = 1, .high = 8}),
    TRI_PERCENT_FLAG(
        "TargetSurvivorRatio", 50,
        "Target occupancy of the survivor space, in percent. The tenuring threshold is lowered to meet it.",
        .stress = {.low = 10, .high = 100}),
    TRI_INT_FLAG("MaxTenuringThreshold", 15, 0, 16,
                 "Maximum number of young collections that an object survives before promotion. 16 disables "
                 "promotion by age.",
                 .derived = "15, unless the collector has a different default",
                 .stress = {.low = 0, .high = 3}),
};

static const struct tri_flag resizing_flags[] = {
    TRI_PERCENT_FLAG(
        "MinHeapFreeRatio", 40,
        "The heap grows if less than this percentage is free after a collection that includes old objects.",
        .stress = {.low = 0, .high = 40}),
    TRI_PERCENT_FLAG(
        "MaxHeapFreeRatio", 70,
        "The heap shrinks if more than this percentage is free after a collection that includes old objects.",
        .stress = {.low = 40, .high = 70}),
};

const struct tri_flag_table tri_generational_flags = {"Generations", generational_flags,
                                                      TRI_COUNT(generational_flags)};
const struct tri_flag_table tri_resizing_flags = {"Resizing", resizing_flags, TRI_COUNT(resizing_flags)};

static size_t get_flag_words(const struct tri_settings *settings, const char *name) {
    return tri_divide_up(tri_flag_size(settings, name), TRI_WORD_BYTES);
}

static void set_ergonomic_words(struct tri_settings *settings, const char *name, size_t size_words) {
    if (tri_flag_size(settings, name) != size_words * TRI_WORD_BYTES)
        tri_flag_set_ergonomic(settings, name, (int64_t)(size_words * TRI_WORD_BYTES));
}

static size_t round_heap_flag(struct tri_settings *settings, const char *name, size_t unit_words,
                              size_t min_unit_count) {
    const size_t size_words =
        tri_max(tri_round_up(get_flag_words(settings, name), unit_words), min_unit_count * unit_words);
    set_ergonomic_words(settings, name, size_words);
    return size_words;
}

struct tri_size_bounds tri_size_bounds_read(struct tri_settings *settings, size_t unit_words,
                                            size_t min_unit_count) {
    return (struct tri_size_bounds){round_heap_flag(settings, "MinHeapSize", unit_words, min_unit_count),
                                    round_heap_flag(settings, "InitialHeapSize", unit_words, min_unit_count),
                                    round_heap_flag(settings, "MaxHeapSize", unit_words, min_unit_count)};
}

bool tri_free_ratios_read(struct tri_free_ratios *ratios, const struct tri_settings *settings,
                          struct tri_error *error) {
    *ratios = (struct tri_free_ratios){tri_flag_size(settings, "MinHeapFreeRatio"),
                                       tri_flag_size(settings, "MaxHeapFreeRatio")};
    return ratios->min_percent <= ratios->max_percent ||
           tri_fail(error, TRI_BAD_INPUT,
                    "MinHeapFreeRatio (%zu) must be less than or equal to MaxHeapFreeRatio (%zu)",
                    ratios->min_percent, ratios->max_percent);
}

static size_t compute_capacity_with_free_percent(size_t free_percent, size_t used_words) {
    return free_percent == 100 ? SIZE_MAX : tri_divide_up(used_words * 100, 100 - free_percent);
}

size_t tri_capacity_for(struct tri_free_ratios ratios, size_t used_words, size_t capacity_words,
                        struct tri_size_bounds bounds) {
    const size_t target_words =
        tri_clamp(capacity_words, compute_capacity_with_free_percent(ratios.min_percent, used_words),
                  compute_capacity_with_free_percent(ratios.max_percent, used_words));
    return tri_clamp(target_words, bounds.min_words, bounds.max_words);
}

/* ---- Contiguous generations ---- */

/* One unit for eden and one for each survivor space. */
static constexpr size_t MIN_YOUNG_UNIT_COUNT = 3;

/* The unit is 64 KiB as in HotSpot, or one card in a heap smaller than HotSpot's minimum. In a very large
 * heap it grows, so that a table with an entry for each unit stays small. */
static size_t choose_unit_words(size_t heap_words) {
    if (heap_words * TRI_WORD_BYTES < 2 * TRI_MIB)
        return TRI_CARD_WORDS;
    return tri_max(64 * TRI_KIB / TRI_WORD_BYTES, (size_t)1 << tri_log2(heap_words) >> 15);
}

/* Rounds `young_words` down to whole units, and leaves at least one unit of `heap_words` for the old
 * generation. */
static size_t clamp_young_words(const struct tri_generation_sizes *sizes, size_t young_words,
                                size_t heap_words) {
    return tri_clamp(tri_round_down(young_words, sizes->unit_words), MIN_YOUNG_UNIT_COUNT * sizes->unit_words,
                     heap_words - sizes->unit_words);
}

static size_t choose_max_young_words(const struct tri_generation_sizes *sizes, struct tri_settings *settings,
                                     size_t heap_words, size_t default_max_young_words) {
    size_t target_words = heap_words / (sizes->new_ratio + 1);
    if (tri_flag_is_set_by_user(settings, "MaxNewSize"))
        target_words = get_flag_words(settings, "MaxNewSize");
    else if (!tri_flag_is_set_by_user(settings, "NewRatio"))
        target_words = tri_min(target_words, default_max_young_words);
    target_words = tri_max(target_words, get_flag_words(settings, "NewSize"));
    const size_t young_words = clamp_young_words(sizes, target_words, heap_words);
    if (target_words >= heap_words)
        tri_settings_warn(settings,
                          "MaxNewSize (%zuk) is not less than MaxHeapSize (%zuk), and is reduced to %zuk",
                          target_words * TRI_WORD_BYTES / TRI_KIB, heap_words * TRI_WORD_BYTES / TRI_KIB,
                          young_words * TRI_WORD_BYTES / TRI_KIB);
    return young_words;
}

/* Returns the young generation's size in a heap of `heap_words`, which is the initial or the minimum heap
 * size. */
static size_t choose_young_words(const struct tri_generation_sizes *sizes,
                                 const struct tri_settings *settings, size_t heap_words,
                                 size_t max_heap_words) {
    size_t target_words = heap_words / (sizes->new_ratio + 1);
    if (tri_flag_is_set_by_user(settings, "NewSize"))
        target_words = get_flag_words(settings, "NewSize");
    else if (tri_flag_is_set_by_user(settings, "OldSize"))
        target_words = tri_saturating_sub(heap_words, get_flag_words(settings, "OldSize"));
    const size_t min_young_words = tri_saturating_sub(heap_words, max_heap_words - sizes->young.max_words);
    return clamp_young_words(sizes, tri_clamp(target_words, min_young_words, sizes->young.max_words),
                             heap_words);
}

bool tri_generation_sizes_read(struct tri_generation_sizes *sizes, struct tri_settings *settings,
                               size_t default_max_young_words, struct tri_error *error) {
    sizes->unit_words = choose_unit_words(get_flag_words(settings, "MaxHeapSize"));
    sizes->new_ratio = tri_flag_size(settings, "NewRatio");
    sizes->survivor_ratio = tri_flag_size(settings, "SurvivorRatio");
    const struct tri_size_bounds heap =
        tri_size_bounds_read(settings, sizes->unit_words, MIN_YOUNG_UNIT_COUNT + 1);

    struct tri_size_bounds *const young = &sizes->young;
    young->max_words = choose_max_young_words(sizes, settings, heap.max_words, default_max_young_words);
    young->initial_words = choose_young_words(sizes, settings, heap.initial_words, heap.max_words);
    young->min_words = choose_young_words(sizes, settings, heap.min_words, heap.max_words);
    sizes->old =
        (struct tri_size_bounds){heap.min_words - young->min_words, heap.initial_words - young->initial_words,
                                 heap.max_words - young->max_words};
    /* If NewSize had to be reduced for the initial heap, the young generation regains it when the heap grows.
     */
    if (tri_flag_is_set_by_user(settings, "NewSize"))
        young->min_words = clamp_young_words(sizes, get_flag_words(settings, "NewSize"), heap.max_words);
    sizes->old.initial_words = tri_clamp(tri_round_up(get_flag_words(settings, "OldSize"), sizes->unit_words),
                                         sizes->old.initial_words, sizes->old.max_words);

    set_ergonomic_words(settings, "NewSize", young->initial_words);
    set_ergonomic_words(settings, "MaxNewSize", young->max_words);
    set_ergonomic_words(settings, "OldSize", sizes->old.initial_words);
    return tri_free_ratios_read(&sizes->free_ratios, settings, error);
}

size_t tri_compute_survivor_words(const struct tri_generation_sizes *sizes, size_t young_words) {
    return tri_max(tri_round_down(young_words / (sizes->survivor_ratio + 2), sizes->unit_words),
                   sizes->unit_words);
}

size_t tri_compute_young_words(const struct tri_generation_sizes *sizes, size_t old_capacity_words) {
    return tri_clamp(tri_round_up(old_capacity_words / sizes->new_ratio, sizes->unit_words),
                     sizes->young.min_words, sizes->young.max_words);
}

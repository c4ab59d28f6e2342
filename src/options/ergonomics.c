/* HotSpot's ergonomics for the heap's size and the worker count. tri_machine takes longer than creating a
 * small heap, so it is called only when a default depends on it. */
#include "options/ergonomics.h"

#include <tricolor/platform.h>

static constexpr size_t HEAP_GRANULE_BYTES = 2 * TRI_MIB;
static constexpr size_t MIN_DEFAULT_INITIAL_BYTES = 8 * TRI_MIB;

/* MinRAMPercentage replaces MaxRAMPercentage if it gives a heap below this size. */
static constexpr size_t SMALL_HEAP_BYTES = 130'862'280;

/* Unless MaxRAMPercentage is set, the default heap is at most this, even with 64-bit slots. */
static constexpr size_t MAX_DEFAULT_HEAP_BYTES = 30 * TRI_GIB;

/* A default heap leaves 1/N of the collector's limit for alignment and the pinned space. It leaves less if
 * the user asked for a percentage. */
static constexpr size_t DEFAULT_HEADROOM_DIVISOR = 16;
static constexpr size_t PERCENTAGE_HEADROOM_DIVISOR = 128;

size_t tri_get_addressable_bytes(const struct tri_collector *collector) {
    return TRI_WORD_BYTES << tri_min(TRI_REF_BITS, 8 * sizeof(tri_bits) - collector->slot_bits);
}

size_t tri_get_address_factor(const struct tri_collector *collector) {
    return collector->traits & TRI_DOUBLE_ADDRESS_SPACE ? 2 : 1;
}

/* Returns whether the value came from an option in text form, and not from tri_options_set. */
static bool is_textual(const struct tri_value *value) {
    return value->option && value->option->argument;
}

/* HotSpot's minimum sizes apply only to textual options. A value of 0 requests the default. */
static bool check_minimum(const struct tri_settings *settings, const char *name, const char *description,
                          size_t min_bytes, struct tri_error *error) {
    const struct tri_value *value = tri_settings_get_value(settings, name);
    if (!is_textual(value) || value->integer == 0 || (size_t)value->integer >= min_bytes)
        return true;
    return tri_reject_option(value->option->location, error, "Too small %s: %s. The minimum is %zu%c.",
                             description, value->option->argument,
                             min_bytes < TRI_MIB ? min_bytes / TRI_KIB : min_bytes / TRI_MIB,
                             min_bytes < TRI_MIB ? 'k' : 'm');
}

static bool check_order(const struct tri_settings *settings, const char *lower_flag, const char *upper_flag,
                        const char *message, struct tri_error *error) {
    const struct tri_value *low = tri_settings_get_value(settings, lower_flag);
    const struct tri_value *high = tri_settings_get_value(settings, upper_flag);
    if (low->origin <= TRI_FROM_ERGONOMICS || high->origin <= TRI_FROM_ERGONOMICS || high->integer == 0 ||
        low->integer <= high->integer)
        return true;
    return tri_reject_option(low->option->location, error, "%s: %s is above %s", message,
                             is_textual(low) ? low->option->argument : lower_flag,
                             is_textual(high) ? high->option->argument : upper_flag);
}

static bool check_sizes(const struct tri_settings *settings, struct tri_error *error) {
    const struct tri_value *max = tri_settings_get_value(settings, "MaxHeapSize");
    if (max->is_set && max->integer == 0)
        return tri_reject_option(max->option->location, error, "Invalid maximum heap size: MaxHeapSize=0");
    return check_minimum(settings, "MaxHeapSize", "maximum heap", HEAP_GRANULE_BYTES, error) &&
           check_minimum(settings, "InitialHeapSize", "initial heap", TRI_MIB, error) &&
           check_minimum(settings, "MinHeapSize", "minimum heap", TRI_MIB, error) &&
           check_minimum(settings, "TLABSize", "TLAB", 2 * TRI_KIB, error) &&
           check_order(settings, "InitialHeapSize", "MaxHeapSize",
                       "Initial heap size set to a larger value than the maximum heap size", error) &&
           check_order(settings, "MinHeapSize", "MaxHeapSize",
                       "Incompatible minimum and maximum heap sizes specified", error) &&
           check_order(settings, "MinHeapSize", "InitialHeapSize",
                       "Incompatible minimum and initial heap sizes specified", error);
}

static size_t round_up_to_granule(size_t bytes) {
    return tri_round_up(tri_min(bytes, tri_round_down(INT64_MAX, HEAP_GRANULE_BYTES)), HEAP_GRANULE_BYTES);
}

/* Returns the size that an option requests, or 0. */
static size_t get_requested_bytes(const struct tri_settings *settings, const char *name) {
    const struct tri_value *value = tri_settings_get_value(settings, name);
    return is_textual(value) ? round_up_to_granule((size_t)value->integer) : (size_t)value->integer;
}

/* Unless an option set `percentage_flag`, computes it from the older `fraction_flag`. */
static void derive_percentage(struct tri_settings *settings, const char *percentage_flag,
                              const char *fraction_flag) {
    struct tri_value *percentage = tri_settings_get_value(settings, percentage_flag);
    const struct tri_value *divisor = tri_settings_get_value(settings, fraction_flag);
    if (!percentage->is_set) {
        percentage->real = 100.0 / (double)divisor->integer;
        percentage->origin = divisor->is_set ? TRI_FROM_ERGONOMICS : TRI_FROM_TABLE;
    }
}

static size_t get_ram_percentage_bytes(struct tri_settings *settings, const char *percentage_flag) {
    if (tri_flag_size(settings, "MaxRAM") == 0)
        tri_flag_set_ergonomic(settings, "MaxRAM", (int64_t)tri_machine().memory_bytes);
    return (size_t)((double)tri_flag_size(settings, "MaxRAM") * tri_flag_real(settings, percentage_flag) /
                    100);
}

static size_t compute_default_max_bytes(struct tri_settings *settings) {
    const bool is_default = tri_settings_get_value(settings, "MaxRAMPercentage")->origin == TRI_FROM_TABLE;
    const size_t limit_bytes =
        tri_get_addressable_bytes(settings->collector) / tri_get_address_factor(settings->collector);
    const size_t cap_bytes =
        limit_bytes - limit_bytes / (is_default ? DEFAULT_HEADROOM_DIVISOR : PERCENTAGE_HEADROOM_DIVISOR);
    const size_t small_heap_bytes = get_ram_percentage_bytes(settings, "MinRAMPercentage");
    if (small_heap_bytes < SMALL_HEAP_BYTES)
        return round_up_to_granule(tri_clamp(small_heap_bytes, 1, cap_bytes));
    size_t bytes = get_ram_percentage_bytes(settings, "MaxRAMPercentage");
    if (is_default)
        bytes = tri_min(bytes, MAX_DEFAULT_HEAP_BYTES);
    return round_up_to_granule(tri_min(tri_max(bytes, SMALL_HEAP_BYTES), cap_bytes));
}

static size_t compute_default_initial_bytes(struct tri_settings *settings, size_t max_bytes) {
    if (max_bytes <= MIN_DEFAULT_INITIAL_BYTES)
        return max_bytes;
    return round_up_to_granule(
        tri_max(get_ram_percentage_bytes(settings, "InitialRAMPercentage"), MIN_DEFAULT_INITIAL_BYTES));
}

/* Sizes that the user set take precedence, and the other sizes are adjusted to be consistent with them. */
static void set_heap_sizes(struct tri_settings *settings) {
    size_t max = get_requested_bytes(settings, "MaxHeapSize");
    size_t initial = get_requested_bytes(settings, "InitialHeapSize");
    size_t min = get_requested_bytes(settings, "MinHeapSize");
    const size_t user_min = tri_flag_is_set_by_user(settings, "MinHeapSize") ? min : 0;
    const size_t user_initial = tri_flag_is_set_by_user(settings, "InitialHeapSize") ? initial : 0;
    if (!tri_flag_is_set_by_user(settings, "MaxHeapSize"))
        max = tri_max(max ? max : compute_default_max_bytes(settings), tri_max(user_initial, user_min));
    initial =
        tri_min(tri_max(initial ? initial : compute_default_initial_bytes(settings, max), user_min), max);
    min = tri_min(min ? min : MIN_DEFAULT_INITIAL_BYTES, initial);
    tri_flag_set_ergonomic(settings, "MaxHeapSize", (int64_t)max);
    tri_flag_set_ergonomic(settings, "InitialHeapSize", (int64_t)initial);
    tri_flag_set_ergonomic(settings, "MinHeapSize", (int64_t)min);
}

static int64_t compute_default_worker_count(const struct tri_settings *settings) {
    if (tri_flag_size(settings, "MaxHeapSize") < TRI_MIB)
        return 1;
    const int64_t active_cpu_count = tri_flag_int(settings, "ActiveProcessorCount");
    const int64_t cpu_count = active_cpu_count > 0 ? active_cpu_count : tri_machine().cpus;
    return cpu_count <= 8 ? cpu_count : 8 + (cpu_count - 8) * 5 / 8;
}

bool tri_apply_runtime_ergonomics(struct tri_settings *settings, struct tri_error *error) {
    if (!check_sizes(settings, error))
        return false;
    derive_percentage(settings, "MaxRAMPercentage", "MaxRAMFraction");
    derive_percentage(settings, "MinRAMPercentage", "MinRAMFraction");
    derive_percentage(settings, "InitialRAMPercentage", "InitialRAMFraction");
    set_heap_sizes(settings);
    if (!tri_settings_get_value(settings, "ParallelGCThreads")->is_set)
        tri_flag_set_ergonomic(settings, "ParallelGCThreads", compute_default_worker_count(settings));
    return true;
}

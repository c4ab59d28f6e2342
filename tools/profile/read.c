/* Parses a profile's JSON into `struct profile`. This file defines the keys, their defaults and their ranges.
 */
#include "document.h"
#include "profile.h"

#include "util/suggestion.h"
#include "util/text.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

static constexpr double TIB = (double)TRI_GIB * 1024;

static constexpr int MAX_OBJECTS = 10000000;
static constexpr int MAX_MUTATIONS_PER_KIB = 1000;

#define STRUCTURE_KEYS "sizes", "shape", "objects"
#define PHASE_KEYS \
    "name", "description", "allocate", "live", "lifetimes", "mutations_per_kib", "sharing", STRUCTURE_KEYS
#define KEYS(...) ((const char *const[]){__VA_ARGS__, nullptr})

static bool check_keys(const struct json_path *object, const char *const *valid_keys) {
    if (!json_is_object(object->value))
        return reject_value(object, "an object in braces");
    const char *key;
    const json_t *value;
    json_object_foreach (object->value, key, value) {
        if (tri_is_in_list(key, valid_keys))
            continue;
        const struct json_path member = get_member_path(object, key);
        struct tri_suggestion suggestion = {.input = key};
        tri_suggestion_add_candidates(&suggestion, valid_keys);
        if (suggestion.distance <= 2)
            return reject_at(&member, "unknown key; did you mean \"%s\"?", suggestion.best_match);
        char list[256] = "";
        for (size_t length = 0; *valid_keys; valid_keys++)
            length += (size_t)snprintf(list + length, sizeof list - length, "%s%s", length ? ", " : "",
                                       *valid_keys);
        return reject_at(&member, "unknown key; the valid keys are %s", list);
    }
    return true;
}

/* Parses a JSON number, or a string that starts with a number, and sets `*unit` to the remaining text.
 * Returns NaN for any other value. */
static double parse_quantity(const json_t *value, const char **unit) {
    *unit = "";
    if (json_is_number(value))
        return json_number_value(value);
    const char *const text = json_string_value(value);
    if (!text || !isdigit((unsigned char)text[0]))
        return NAN;
    char *end;
    const double number = strtod(text, &end);
    *unit = end + strspn(end, " ");
    return number;
}

/* Every spelling of a unit is a power of 1024, as in JVM options. */
static double parse_bytes(const json_t *value) {
    static const char prefixes[] = "kmgt";
    const char *unit;
    const double number = parse_quantity(value, &unit);
    if (!*unit || strcasecmp(unit, "b") == 0 || strcasecmp(unit, "bytes") == 0)
        return number;
    const char *const prefix = strchr(prefixes, tolower((unsigned char)*unit++));
    if (!prefix || (*unit && strcasecmp(unit, "b") != 0 && strcasecmp(unit, "ib") != 0))
        return NAN;
    return ldexp(number, 10 * (int)(prefix - prefixes + 1));
}

static double parse_number(const json_t *value) {
    const char *unit;
    const double number = parse_quantity(value, &unit);
    return *unit ? NAN : number;
}

static double parse_fraction(const json_t *value) {
    const char *unit;
    const double number = parse_quantity(value, &unit);
    return strcmp(unit, "%") == 0 ? number / 100 : parse_number(value);
}

struct range {
    double (*parse)(const json_t *value);
    double min;
    double max;
    bool allows_zero;
    bool requires_integer;
    const char *description;
};

/* An amount below 1 KiB is rejected, because it almost certainly lacks its unit. */
static const struct range work_range = {parse_bytes, TRI_KIB, TIB,
                                        .description = "a size from \"1k\" to \"1t\", such as \"2g\""};
static const struct range live_range = {parse_bytes, TRI_KIB, TIB, .allows_zero = true,
                                        .description = "0 or a size from \"1k\" to \"1t\", such as \"64m\""};
static const struct range lifetime_range = {
    parse_bytes, TRI_KIB, TIB, .allows_zero = true,
    .description = "0, \"live\", \"forever\" or an amount of allocation from \"1k\" to \"1t\""};
static const struct range size_range = {
    parse_bytes, NODE_BYTES, TRI_GIB, .description = "a size from 24 bytes to \"1g\", such as 64 or \"2k\""};
static const struct range weight_range = {parse_number, 0, 1e15, .description = "a number from 0 to 1e15"};
static const struct range objects_range = {parse_number, 1, MAX_OBJECTS, .requires_integer = true,
                                           .description = "an integer from 1 to 10000000"};
static const struct range mutations_range = {parse_number, 0, MAX_MUTATIONS_PER_KIB,
                                             .description = "a number from 0 to 1000"};
static const struct range sharing_range = {
    parse_fraction, 0, 1, .description = "a fraction from 0 to 1, or a percentage such as \"10%\""};

static bool read_number(const struct json_path *path, const struct range *range, double *number) {
    *number = range->parse(path->value);
    const bool in_range = *number >= range->min && *number <= range->max;
    if ((in_range && (!range->requires_integer || *number == floor(*number))) ||
        (range->allows_zero && *number == 0))
        return true;
    return reject_value(path, "%s", range->description);
}

/* Leaves `*number` unchanged if `key` is absent. */
static bool read_member(const struct json_path *object, const char *key, const struct range *range,
                        double *number) {
    const struct json_path member = get_member_path(object, key);
    return !member.value || read_number(&member, range, number);
}

static bool is_keyword(const json_t *value, const char *keyword) {
    return json_is_string(value) && strcasecmp(json_string_value(value), keyword) == 0;
}

static bool count_items(const struct json_path *list, size_t max_count, size_t *count) {
    *count = json_array_size(list->value);
    return (*count >= 1 && *count <= max_count) ||
           reject_value(list, "a list of 1 to %zu objects", max_count);
}

/* Like count_items, but a single object needs no list around it. */
static bool count_items_or_object(const struct json_path *list, size_t max_count, size_t *count) {
    *count = 1;
    return json_is_object(list->value) || count_items(list, max_count, count);
}

static struct json_path get_item_path(const struct json_path *list, size_t index) {
    return json_is_object(list->value) ? *list : get_element_path(list, index);
}

static bool is_scalar(const json_t *value) {
    return !json_is_array(value) && !json_is_object(value);
}

static bool check_weights(const struct json_path *list, double total_weight) {
    return total_weight > 0 || reject_at(list, "every weight is 0");
}

static bool read_exact_size(const struct json_path *path, struct profile_size *size) {
    const bool is_valid = read_number(path, &size_range, &size->min_bytes);
    size->max_bytes = size->min_bytes;
    return is_valid;
}

static bool read_size(const struct json_path *item, struct profile_size *size) {
    size->weight = 1;
    if (!check_keys(item, KEYS("size", "min", "max", "weight")) ||
        !read_member(item, "weight", &weight_range, &size->weight))
        return false;
    const struct json_path exact = get_member_path(item, "size");
    const struct json_path min = get_member_path(item, "min");
    const struct json_path max = get_member_path(item, "max");
    if (!min.value && !max.value)
        return read_exact_size(&exact, size);
    if (exact.value)
        return reject_at(&exact, "specify either size, or min and max");
    return read_number(&min, &size_range, &size->min_bytes) &&
           read_number(&max, &size_range, &size->max_bytes) &&
           (size->max_bytes >= size->min_bytes || reject_value(&max, "at least min"));
}

static bool read_sizes(const struct json_path *list, struct profile_structure *structure) {
    if (is_scalar(list->value)) {
        structure->size_count = 1;
        structure->sizes[0].weight = 1;
        return read_exact_size(list, structure->sizes);
    }
    if (!count_items_or_object(list, PROFILE_MAX_SIZES, &structure->size_count))
        return false;
    double total_weight = 0;
    for (size_t i = 0; i < structure->size_count; i++) {
        const struct json_path item = get_item_path(list, i);
        if (!read_size(&item, &structure->sizes[i]))
            return false;
        total_weight += structure->sizes[i].weight;
    }
    return check_weights(list, total_weight);
}

static bool read_shape(const struct json_path *path, enum shape *shape) {
    static const char *const names[] = {
        [SHAPE_LIST] = "list", [SHAPE_TREE] = "tree", [SHAPE_ARRAY] = "array", [SHAPE_GRAPH] = "graph"};
    for (*shape = 0; *shape < TRI_COUNT(names); ++*shape)
        if (is_keyword(path->value, names[*shape]))
            return true;
    return reject_value(path, "\"list\", \"tree\", \"array\" or \"graph\"");
}

static bool read_structure(const struct json_path *object, struct profile_structure *structure) {
    const struct json_path sizes = get_member_path(object, "sizes");
    const struct json_path shape = get_member_path(object, "shape");
    return (!sizes.value || read_sizes(&sizes, structure)) &&
           (!shape.value || read_shape(&shape, &structure->shape)) &&
           read_member(object, "objects", &objects_range, &structure->object_count);
}

static bool read_lifetime(const struct json_path *path, struct profile_lifetime *lifetime) {
    lifetime->kind = is_keyword(path->value, "live")      ? LIFETIME_LIVE
                     : is_keyword(path->value, "forever") ? LIFETIME_FOREVER
                                                          : LIFETIME_TIMED;
    return lifetime->kind != LIFETIME_TIMED || read_number(path, &lifetime_range, &lifetime->bytes);
}

static bool read_lifetimes(const struct json_path *list, struct profile_phase *phase) {
    for (size_t i = 0; i < PROFILE_MAX_LIFETIMES; i++)
        phase->lifetimes[i] = (struct profile_lifetime){.weight = 1, .structure = phase->structure};
    phase->lifetime_count = 1;
    if (is_scalar(list->value))
        return !list->value || read_lifetime(list, phase->lifetimes);
    if (!count_items_or_object(list, PROFILE_MAX_LIFETIMES, &phase->lifetime_count))
        return false;
    double total_weight = 0;
    size_t live_count = 0;
    for (size_t i = 0; i < phase->lifetime_count; i++) {
        struct profile_lifetime *const lifetime = &phase->lifetimes[i];
        const struct json_path item = get_item_path(list, i);
        const struct json_path lifetime_path = get_member_path(&item, "lifetime");
        if (!check_keys(&item, KEYS("lifetime", "weight", STRUCTURE_KEYS)) ||
            !read_lifetime(&lifetime_path, lifetime) ||
            !read_member(&item, "weight", &weight_range, &lifetime->weight) ||
            !read_structure(&item, &lifetime->structure))
            return false;
        if (lifetime->kind == LIFETIME_LIVE && ++live_count > 1)
            return reject_at(&lifetime_path, "only one lifetime may be \"live\"");
        total_weight += lifetime->weight;
    }
    return check_weights(list, total_weight);
}

static bool check_string_member(const struct json_path *object, const char *key) {
    const struct json_path member = get_member_path(object, key);
    return !member.value || json_is_string(member.value) || reject_value(&member, "a string");
}

/* Overwrites the fields of `phase` whose keys are present in `object`. Lifetimes inherited from `root` are
 * parsed again, because a lifetime that specifies no structure uses this phase's. */
static bool read_phase(const struct json_path *object, const struct json_path *root,
                       struct profile_phase *phase) {
    const struct json_path lifetimes =
        get_member_path(json_object_get(object->value, "lifetimes") ? object : root, "lifetimes");
    return check_string_member(object, "name") && check_string_member(object, "description") &&
           read_member(object, "allocate", &work_range, &phase->allocate_bytes) &&
           read_member(object, "live", &live_range, &phase->live_bytes) &&
           read_member(object, "mutations_per_kib", &mutations_range, &phase->mutations_per_kib) &&
           read_member(object, "sharing", &sharing_range, &phase->sharing) &&
           read_structure(object, &phase->structure) && read_lifetimes(&lifetimes, phase);
}

static bool read_name(const struct json_path *root, char name[PROFILE_NAME_BYTES]) {
    const struct json_path member = get_member_path(root, "name");
    const char *const text = member.value ? json_string_value(member.value) : "profile";
    size_t length = 0;
    while (text[length] && !iscntrl((unsigned char)text[length]))
        length++;
    if (length == 0 || length >= PROFILE_NAME_BYTES || text[length])
        return reject_value(&member, "one line of 1 to %d bytes", PROFILE_NAME_BYTES - 1);
    memcpy(name, text, length + 1);
    return true;
}

static bool read_profile(const struct json_path *root, struct profile *profile) {
    struct profile_phase base = {
        .allocate_bytes = TRI_GIB,
        .structure = {.shape = SHAPE_TREE, .object_count = 7, .size_count = 1, .sizes = {{1, 64, 64}}},
    };
    if (!check_keys(root, KEYS(PHASE_KEYS, "phases")) || !read_phase(root, root, &base) ||
        !read_name(root, profile->name))
        return false;
    profile->phase_count = 1;
    profile->phases[0] = base;
    const struct json_path list = get_member_path(root, "phases");
    if (!list.value)
        return true;
    if (!count_items(&list, PROFILE_MAX_PHASES, &profile->phase_count))
        return false;
    for (size_t i = 0; i < profile->phase_count; i++) {
        const struct json_path item = get_element_path(&list, i);
        profile->phases[i] = base;
        if (!check_keys(&item, KEYS(PHASE_KEYS)) || !read_phase(&item, root, &profile->phases[i]))
            return false;
    }
    return true;
}

bool profile_read(const char *path, struct profile *profile, struct tri_error *error) {
    struct document document;
    bool is_valid = document_open(&document, path, error);
    if (is_valid) {
        const struct json_path root = get_root_path(&document);
        is_valid = read_profile(&root, profile);
    }
    document_close(&document);
    return is_valid;
}

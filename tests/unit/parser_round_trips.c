/* Property tests: each generates a random value, formats it in one of several equivalent syntaxes, and
 * expects the parser to return the same value. */
#include "support/options_fixture.h"

#include "options/catalog.h"
#include "options/scanner.h"
#include "profile/profile.h"
#include "telemetry/log_spec.h"
#include "util/integer.h"
#include "util/random.h"

#include <ctype.h>
#include <inttypes.h>

static constexpr uint64_t SEED_COUNT = 500;
static constexpr size_t TEXT_BYTES = 1024;

#define PICK(random, ...)   \
    ((const char *const[]){ \
        __VA_ARGS__})[tri_random_below(random, TRI_COUNT(((const char *const[]){__VA_ARGS__})))]

TestSuite(parser_round_trips, .init = enter_scratch_directory, .fini = tear_down_options_fixture);

struct text_buffer {
    char text[TEXT_BYTES];
};

static void TRI_PRINTF(2, 3) append_text(struct text_buffer *buffer, const char *format, ...) {
    const size_t length = strlen(buffer->text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(buffer->text + length, sizeof buffer->text - length, format, arguments);
    va_end(arguments);
}

static void append_in_random_case(struct text_buffer *buffer, struct tri_random *random, const char *token) {
    for (; *token; token++)
        append_text(buffer, "%c", tri_random_one_in(random, 4) ? toupper((unsigned char)*token) : *token);
}

/* Formats `value` in decimal or hexadecimal, with a random suffix whose unit divides it. */
static struct text_buffer format_integer(struct tri_random *random, uint64_t value) {
    static const char *const suffixes[] = {"", "k", "m", "g", "t"};
    size_t suffix = 0;
    for (; suffix + 1 < TRI_COUNT(suffixes) && value % 1024 == 0 && !tri_random_one_in(random, 4); suffix++)
        value /= 1024;
    struct text_buffer formatted = {""};
    append_text(&formatted, tri_random_one_in(random, 2) ? "%" PRIu64 : "0x%" PRIx64, value);
    append_in_random_case(&formatted, random, suffixes[suffix]);
    return formatted;
}

/* Returns an integer of random magnitude, often with trailing zero bits. */
static uint64_t generate_integer(struct tri_random *random) {
    const uint64_t bits = tri_random_next(random);
    const uint64_t digits = bits >> tri_random_below(random, 64);
    return digits << tri_random_below(random, 64);
}

Test(parser_round_trips, an_integer_round_trips_unless_it_overflows) {
    for (uint64_t seed = 0; seed < 4 * SEED_COUNT; seed++) {
        struct tri_random random = {seed};
        const uint64_t value = generate_integer(&random);
        const struct text_buffer formatted = format_integer(&random, value);
        int64_t actual = -1;
        const bool is_parsed = tri_parse_integer(formatted.text, &actual);
        cr_assert(value > INT64_MAX ? !is_parsed : is_parsed && actual == (int64_t)value, "%s",
                  formatted.text);
    }
}

static void expect_range_enforced(struct tri_random *random, const char *collector,
                                  const struct tri_flag *flag) {
    const uint64_t value = tri_random_one_in(random, 2) ? generate_integer(random) : (uint64_t)flag->max;
    struct text_buffer text = {"-XX:+UnlockDiagnosticVMOptions -XX:+UnlockExperimentalVMOptions"};
    append_text(&text, " -XX:Collector=%s -XX:%s=%s", collector, flag->name,
                format_integer(random, value).text);
    if (value > (uint64_t)flag->max || (int64_t)value < flag->min)
        EXPECT_CONTAINS(get_rejection(text.text), flag->name);
    else
        cr_expect_eq(tri_flag_size(resolve_text(text.text), flag->name), value, "%s", text.text);
}

Test(parser_round_trips, a_collectors_flag_accepts_exactly_its_range) {
    struct tri_random random = {1};
    for (const struct tri_collector *const *collector = tri_collectors; *collector; collector++)
        for (const struct tri_flag_table *const *table = tri_get_collector_flag_tables(*collector); *table;
             table++)
            for (size_t i = 0; i < 3 * (*table)->count; i++) {
                const struct tri_flag *const flag = &(*table)->flags[i / 3];
                if (flag->type == TRI_FLAG_INT || flag->type == TRI_FLAG_SIZE)
                    expect_range_enforced(&random, (*collector)->name, flag);
            }
}

/* Appends a random token to `token`, and its quoted form to `file`. A special character gets either kind of
 * quotes, and any other character may stay unquoted. */
static void append_random_token(struct text_buffer *file, struct text_buffer *token,
                                struct tri_random *random) {
    for (size_t length = tri_random_between(random, 1, 6); length; length--) {
        const char *const letter = PICK(random, "a", "-", "=", "\xC3\xA9", " ", "\t", "#", "\\", "\"", "'");
        const char *const quote =
            strpbrk(letter, " \t#\\\"'") ? PICK(random, "\"", "'") : PICK(random, "", "'");
        append_text(token, "%s", letter);
        append_text(file, "%s%s%s%s", quote, *letter == *quote || *letter == '\\' ? "\\" : "", letter, quote);
    }
}

Test(parser_round_trips, tokens_round_trip_with_any_quoting_and_white_space) {
    for (uint64_t seed = 0; seed < SEED_COUNT; seed++) {
        struct tri_random random = {seed};
        struct text_buffer file = {""};
        struct text_buffer expected[5] = {};
        for (size_t i = 0; i < TRI_COUNT(expected); i++) {
            append_random_token(&file, &expected[i], &random);
            append_text(
                &file, "%s",
                PICK(&random, " ", "\t ", "\n", "\r\n", "\r", " \\\n", " # it's\n", "\xC2\xA0", "\n\n"));
        }
        char buffer[sizeof file.text];
        struct tri_scanner scanner = {.next = file.text,
                                      .buffer = buffer,
                                      .syntax = seed % 2 ? TRI_AT_FILE_SYNTAX : TRI_VM_OPTIONS_FILE_SYNTAX,
                                      .comment_rule = TRI_COMMENTS_ANYWHERE};
        size_t word_count = 0;
        while (*scanner.next) {
            if (!tri_scanner_find_word(&scanner))
                continue;
            const struct tri_word word = tri_scanner_read_word(&scanner);
            cr_assert(word_count < TRI_COUNT(expected) && !word.has_unmatched_quote, "%s", file.text);
            cr_assert_str_eq(word.text, expected[word_count].text, "token %zu of %s", word_count, file.text);
            word_count++;
        }
        cr_assert_eq(word_count, TRI_COUNT(expected), "%s", file.text);
    }
}

static void append_selector(struct text_buffer *text, struct tri_log_selector *selector,
                            struct tri_random *random) {
    *selector = (struct tri_log_selector){.wildcard = tri_random_one_in(random, 2)};
    selector->level = tri_random_below(random, 6);
    for (size_t count = tri_random_between(random, 1, TRI_MAX_SELECTOR_TAGS); selector->tag_count < count;) {
        append_text(text, "%s", selector->tag_count ? "+" : "");
        selector->tags[selector->tag_count] = PICK(random, "gc", "heap", "age", "add", "workgang");
        append_in_random_case(text, random, selector->tags[selector->tag_count++]);
    }
    append_text(text, "%s", selector->wildcard ? "*" : "");
    if (selector->level != TRI_LOG_INFO || tri_random_one_in(random, 2)) {
        append_text(text, "=");
        append_in_random_case(text, random, tri_log_level_names[selector->level]);
    }
}

static bool is_same_selector(const struct tri_log_selector *a, const struct tri_log_selector *b) {
    bool is_same = a->tag_count == b->tag_count && a->wildcard == b->wildcard && a->level == b->level;
    for (size_t i = 0; is_same && i < a->tag_count; i++)
        is_same = tri_is_same_string(a->tags[i], b->tags[i]);
    return is_same;
}

Test(parser_round_trips, a_log_option_round_trips) {
    for (uint64_t seed = 0; seed < SEED_COUNT; seed++) {
        struct tri_random random = {seed};
        struct text_buffer text = {""};
        struct tri_log_selector selectors[3];
        for (size_t i = 0; i < TRI_COUNT(selectors); i++) {
            append_text(&text, i ? "," : ":");
            append_selector(&text, &selectors[i], &random);
        }
        const uint64_t file_bytes = generate_integer(&random) / 2;
        append_text(&text, ":%s", PICK(&random, "file=\"a:b\"", "\"a:b\"", "file=a\":\"b"));
        append_text(&text, ":%s", PICK(&random, "pid,tags", "tg,p", "P,Tags,pid"));
        append_text(&text, ":filesize=%s", format_integer(&random, file_bytes).text);

        struct tri_log_spec spec;
        struct tri_error error;
        cr_assert(tri_log_spec_parse(text.text, &spec, &error), "%s", error.message);
        bool is_same = spec.selector_count == TRI_COUNT(selectors) && tri_is_same_string(spec.path, "a:b") &&
                       spec.decorators == (1U << TRI_DECORATOR_PID | 1U << TRI_DECORATOR_TAGS) &&
                       spec.rotation.file_bytes == file_bytes;
        for (size_t i = 0; is_same && i < TRI_COUNT(selectors); i++)
            is_same = is_same_selector(&spec.selectors[i], &selectors[i]);
        cr_assert(is_same, "%s", text.text);
    }
}

Test(parser_round_trips, a_profiles_size_is_the_same_in_any_unit) {
    static const char *const units[][3] = {
        {"", "b", "bytes"}, {"k", "kb", "kib"}, {"m", "mb", "mib"}, {"g", "gb", "gib"}};
    static struct profile profile;
    for (uint64_t seed = 0; seed < SEED_COUNT / 5; seed++) {
        struct tri_random random = {seed};
        const double bytes = (double)tri_random_between(&random, 1, 1 << 30) * TRI_KIB;
        const size_t unit = tri_random_below(&random, TRI_COUNT(units));
        struct text_buffer text = {""};
        append_text(&text, "{\"live\": \"%.17g%s", bytes / (double)((size_t)1 << 10 * unit),
                    seed % 2 ? " " : "");
        append_in_random_case(&text, &random, units[unit][tri_random_below(&random, 3)]);
        append_text(&text, "\"}");
        remove("profile.json");
        write_text_file("profile.json", text.text);
        struct tri_error error;
        cr_assert(profile_read("profile.json", &profile, &error), "%s", error.message);
        cr_assert_eq(profile.phases[0].live_bytes, bytes, "%s", text.text);
    }
}

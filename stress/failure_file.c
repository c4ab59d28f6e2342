#include "failure_file.h"

#include "platform/file.h"

#include <inttypes.h>
#include <stdlib.h>

#define FAILURE_FORMAT "tricolor-failure"
constexpr int FORMAT_VERSION = 1;

/* ---- Writing ---- */

static json_t *script_to_json(const struct script *script) {
    json_t *const list = json_array();
    for (const struct operation *operation = script->operations;
         operation < script->operations + script->count; operation++)
        json_array_append_new(list, json_sprintf("%s a=%u b=%u n=%u k=%u", opcode_names[operation->code],
                                                 operation->a, operation->b, operation->n, operation->k));
    return list;
}

static json_t *test_case_to_json(const struct test_case *test_case) {
    json_t *const settings = json_object();
    json_t *const deviations = test_case->plan.is_scripted ? json_array() : json_null();
    json_t *const scripts = json_array();
    for (size_t i = 0; i < test_case->setting_count; i++)
        json_object_set_new(settings, test_case->settings[i].flag,
                            json_integer((json_int_t)test_case->settings[i].value));
    for (size_t i = 0; i < test_case->plan.deviation_count; i++)
        json_array_append_new(deviations, json_pack("[ii]", test_case->plan.deviations[i].choice_index,
                                                    test_case->plan.deviations[i].alternative));
    for (size_t i = 0; i < test_case->program.actor_count; i++)
        json_array_append_new(scripts, script_to_json(&test_case->program.scripts[i]));
    return json_pack("{ss ss sI so sb sb si si so si so}", "mode", mode_names[test_case->mode], "memory",
                     memory_names[test_case->plan.memory], "seed", (json_int_t)test_case->plan.seed,
                     "deviations", deviations, "generic_barrier", test_case->uses_generic_barrier,
                     "empties_heap", test_case->checks_reclamation, "mishap_period",
                     test_case->failure_injection_period, "delay_period", test_case->delay_period, "settings",
                     settings, "rounds", test_case->program.max_rounds, "scripts", scripts);
}

json_t *target_options_to_json(const struct test_target *target) {
    json_t *const options = json_array();
    for (size_t i = 0; i < target->option_count; i++)
        json_array_append_new(options, json_string(target->options[i]));
    return options;
}

json_t *failure_to_json(const struct failure *failure) {
    const struct test_target *const target = &failure->target;
    const struct test_result *const result = &failure->result;
    json_t *const options = target_options_to_json(target);
    return json_pack("{ss si ss ss ss so s{ss ss ss ss sI so} sI so}", "format", FAILURE_FORMAT, "version",
                     FORMAT_VERSION, "collector", target->collector, "fault", target->fault, "scenario",
                     target->scenario, "options", options, "violation", "kind", result->kind, "message",
                     result->message, "report", result->report, "graph", result->graph, "steps",
                     (json_int_t)result->step_count, "fingerprint",
                     json_sprintf("%016" PRIx64, result->fingerprint), "original_length",
                     (json_int_t)failure->original_length, "trial", test_case_to_json(&failure->test_case));
}

/* ---- Reading. Each function returns whether its part of the file is well formed. ---- */

static bool copy_text(char *destination, size_t size_bytes, const char *text) {
    return text && (size_t)snprintf(destination, size_bytes, "%s", text) < size_bytes;
}

#define COPY_TEXT(array, text) copy_text(array, sizeof(array), text)

static bool read_choice(const char *text, const char *const *names, size_t count, unsigned *index) {
    for (*index = 0; *index < count; ++*index)
        if (strcmp(text, names[*index]) == 0)
            return true;
    return false;
}

static bool read_operation(struct operation *operation, const char *text) {
    char name[32];
    unsigned code;
    int end = 0;
    if (!text)
        return false;
    // NOLINTNEXTLINE(cert-err34-c,bugprone-unchecked-string-to-number-conversion): every operand is valid.
    if (sscanf(text, "%31s a=%hhu b=%hhu n=%hu k=%hhu%n", name, &operation->a, &operation->b, &operation->n,
               &operation->k, &end) != 5 ||
        text[end] || !read_choice(name, opcode_names, OPCODE_COUNT, &code))
        return false;
    operation->code = (uint8_t)code;
    return true;
}

static bool read_scripts(struct program *program, const json_t *scripts) {
    program->actor_count = (uint32_t)json_array_size(scripts);
    bool is_valid = json_is_array(scripts) && json_array_size(scripts) <= MAX_ACTORS;
    for (size_t i = 0; is_valid && i < program->actor_count; i++) {
        const json_t *const list = json_array_get(scripts, i);
        struct script *const script = &program->scripts[i];
        is_valid = json_is_array(list) && json_array_size(list) <= MAX_OPERATIONS;
        for (; is_valid && script->count < json_array_size(list); script->count++)
            is_valid = read_operation(&script->operations[script->count],
                                      json_string_value(json_array_get(list, script->count)));
    }
    return is_valid;
}

static bool read_settings(struct test_case *test_case, json_t *settings) {
    const char *flag;
    json_t *value;
    json_object_foreach (settings, flag, value) {
        struct setting *const setting = &test_case->settings[test_case->setting_count];
        if (test_case->setting_count++ == MAX_SETTINGS || !COPY_TEXT(setting->flag, flag) ||
            !json_is_integer(value))
            return false;
        setting->value = (uint64_t)json_integer_value(value);
    }
    return json_is_object(settings);
}

static bool read_deviations(struct sim_plan *plan, const json_t *list) {
    plan->is_scripted = json_is_array(list);
    for (; plan->deviation_count < json_array_size(list); plan->deviation_count++) {
        struct sim_deviation *const deviation = &plan->deviations[plan->deviation_count];
        if (plan->deviation_count == SIM_MAX_DEVIATIONS ||
            json_unpack(json_array_get(list, plan->deviation_count), "[ii]", &deviation->choice_index,
                        &deviation->alternative) != 0)
            return false;
    }
    return true;
}

static bool read_test_case(struct test_case *test_case, json_t *json, json_error_t *json_error) {
    const char *mode;
    const char *memory;
    json_int_t seed;
    int uses_generic_barrier;
    int checks_reclamation;
    unsigned mode_index;
    unsigned memory_index;
    json_t *deviations;
    json_t *settings;
    json_t *scripts;
    if (json_unpack_ex(json, json_error, 0, "{ss ss sI so sb sb si si so si so}", "mode", &mode, "memory",
                       &memory, "seed", &seed, "deviations", &deviations, "generic_barrier",
                       &uses_generic_barrier, "empties_heap", &checks_reclamation, "mishap_period",
                       &test_case->failure_injection_period, "delay_period", &test_case->delay_period,
                       "settings", &settings, "rounds", &test_case->program.max_rounds, "scripts",
                       &scripts) != 0 ||
        !read_choice(mode, mode_names, MODE_COUNT, &mode_index) ||
        !read_choice(memory, memory_names, SIM_MEMORY_MODEL_COUNT, &memory_index))
        return false;
    test_case->mode = mode_index;
    test_case->plan.memory = memory_index;
    test_case->plan.seed = (uint64_t)seed;
    test_case->uses_generic_barrier = uses_generic_barrier;
    test_case->checks_reclamation = checks_reclamation;
    return read_deviations(&test_case->plan, deviations) && read_settings(test_case, settings) &&
           read_scripts(&test_case->program, scripts);
}

static bool read_options(struct test_target *target, const json_t *options) {
    for (; target->option_count < json_array_size(options); target->option_count++)
        if (target->option_count == MAX_OPTION_WORDS ||
            !COPY_TEXT(target->options[target->option_count],
                       json_string_value(json_array_get(options, target->option_count))))
            return false;
    return true;
}

static bool read_failure(struct failure *failure, json_t *json, json_error_t *json_error) {
    struct test_target *const target = &failure->target;
    struct test_result *const result = &failure->result;
    const char *collector;
    const char *fault;
    const char *scenario;
    const char *kind;
    const char *message;
    const char *report;
    const char *graph;
    const char *fingerprint;
    json_int_t steps;
    json_int_t length;
    json_t *options;
    json_t *test_case;
    if (json_unpack_ex(json, json_error, 0, "{ss ss ss so s{ss ss ss ss sI ss} sI so}", "collector",
                       &collector, "fault", &fault, "scenario", &scenario, "options", &options, "violation",
                       "kind", &kind, "message", &message, "report", &report, "graph", &graph, "steps",
                       &steps, "fingerprint", &fingerprint, "original_length", &length, "trial",
                       &test_case) != 0)
        return false;
    result->status = TRI_VIOLATION;
    result->step_count = (uint64_t)steps;
    result->fingerprint = strtoull(fingerprint, nullptr, 16);
    failure->original_length = (size_t)length;
    return COPY_TEXT(target->collector, collector) && COPY_TEXT(target->fault, fault) &&
           COPY_TEXT(target->scenario, scenario) && COPY_TEXT(result->kind, kind) &&
           COPY_TEXT(result->message, message) && COPY_TEXT(result->report, report) &&
           COPY_TEXT(result->graph, graph) && read_options(target, options) &&
           read_test_case(&failure->test_case, test_case, json_error) &&
           (target->scenario[0] || failure->test_case.program.actor_count);
}

static json_t *load_json_file(const char *path, struct tri_error *error) {
    struct tri_error cause;
    char *const text = tri_read_text_file(path, &cause);
    if (!text) {
        tri_fail(error, cause.status, "cannot read %s: %s", path, cause.message);
        return nullptr;
    }
    json_error_t json_error;
    json_t *const json = json_loads(text, JSON_REJECT_DUPLICATES, &json_error);
    if (!json)
        tri_fail(error, TRI_BAD_INPUT, "%s:%d: not a saved failure: %s", path, json_error.line,
                 json_error.text);
    free(text);
    return json;
}

static bool has_failure_format(const json_t *json) {
    const char *const format = json_string_value(json_object_get(json, "format"));
    return format && strcmp(format, FAILURE_FORMAT) == 0;
}

bool is_failure_file(const char *path) {
    json_t *const json = load_json_file(path, &(struct tri_error){});
    const bool is_failure = has_failure_format(json);
    json_decref(json);
    return is_failure;
}

bool read_failure_file(const char *path, struct failure *failure, struct tri_error *error) {
    json_error_t json_error = {};
    json_t *const json = load_json_file(path, error);
    if (!json)
        return false;
    const json_int_t version = json_integer_value(json_object_get(json, "version"));
    bool is_valid;
    *failure = (struct failure){};
    if (!has_failure_format(json))
        is_valid = tri_fail(error, TRI_BAD_INPUT, "%s is not a failure that 'tricolor stress' saved", path);
    else if (version && version != FORMAT_VERSION)
        is_valid =
            tri_fail(error, TRI_BAD_INPUT,
                     "%s is in format version %" JSON_INTEGER_FORMAT ", and this Tricolor reads version %d",
                     path, version, FORMAT_VERSION);
    else
        is_valid =
            (version && read_failure(failure, json, &json_error)) ||
            tri_fail(error, TRI_BAD_INPUT, "%s is damaged: %s", path,
                     json_error.text[0] ? json_error.text
                                        : "the version, a name, a setting or an operation is not valid");
    json_decref(json);
    return is_valid;
}

#include "summary_files.h"

#include "csv.h"
#include "summary_json.h"

#include "common/document.h"
#include "common/files.h"

static void format_summary_json(const struct summary *summary, struct byte_buffer *text) {
    json_auto_t *document = encode_summary(summary);
    serialize_document(document, text);
}

static bool write_summary_file(const struct summary *summary, const char *name,
                               void (*format_file)(const struct summary *, struct byte_buffer *),
                               struct tri_error *error) {
    SCOPED_BYTE_BUFFER(text);
    format_file(summary, &text);
    return replace_file_atomically(format_path("%s/%s", summary->comparison->directory, name).text, text.data,
                                   text.size, error);
}

/* A slow shard can overwrite the last shard's files with an older summary. It then finds that the record
 * count has increased since it read the records, and writes the files again. */
bool write_summary_files(struct arena *arena, const struct comparison *comparison, struct summary *summary,
                         struct tri_error *error) {
    size_t record_count;
    do {
        free_arena(arena);
        record_count = count_records(comparison);
        if (!build_summary(arena, comparison, summary, error) ||
            !write_summary_file(summary, "runs.csv", format_runs_csv, error) ||
            !write_summary_file(summary, "summary.csv", format_summary_csv, error) ||
            !write_summary_file(summary, "summary.json", format_summary_json, error))
            return false;
    } while (count_records(comparison) != record_count);
    return true;
}

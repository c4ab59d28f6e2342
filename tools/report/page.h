/* Renders a report: the HTML template that is embedded in the program, with JSON data inserted. */
#ifndef TRICOLOR_REPORT_PAGE_H
#define TRICOLOR_REPORT_PAGE_H

#include <tricolor/base.h>

#include <jansson.h>

json_t *page_create_data(void);

/* Takes ownership of `input`. `array_key` is "recordings" or "comparisons". */
void page_add_input(json_t *data, const char *array_key, json_t *input, const char *path);

/* Returns the complete page as a JSON string. */
json_t *page_render(const json_t *data);

/* Fails if `path` exists. Leaves no partial file on failure. */
[[nodiscard]] bool page_write(const json_t *data, const char *path, struct tri_error *error);

#endif

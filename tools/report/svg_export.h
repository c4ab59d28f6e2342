/* Saves a report's plots as SVG files. The page's own scripts draw them, in a headless browser. */
#ifndef TRICOLOR_REPORT_SVG_EXPORT_H
#define TRICOLOR_REPORT_SVG_EXPORT_H

#include <tricolor/base.h>

#include <jansson.h>

/* Draws the plots of the page `data`, and returns an array of objects with a file `name` and its `svg` text.
 * Creates `output_directory` if necessary. Fails if that already has a file with one of the names. */
json_t *svg_export_render(json_t *data, const char *output_directory, struct tri_error *error);

/* Writes the `plots` that svg_export_render returned. On failure, removes the files that it created. */
[[nodiscard]] bool svg_export_write(const json_t *plots, const char *output_directory,
                                    struct tri_error *error);

#endif

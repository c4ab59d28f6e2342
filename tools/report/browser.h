/* Runs a page in the user's Chromium or Chrome, without a window or a network. */
#ifndef TRICOLOR_REPORT_BROWSER_H
#define TRICOLOR_REPORT_BROWSER_H

#include "common/files.h"

/* Finds the program that TRICOLOR_BROWSER names or, if that is not set, a known browser on PATH. */
[[nodiscard]] bool browser_find(struct path *browser, struct tri_error *error);

/* Loads `html`, and returns the document after its scripts have run, or null on failure. The caller frees it.
 * The page and the browser's profile are in a temporary directory inside `parent_directory`, and not in /tmp,
 * because a browser that is installed as a snap has a private /tmp. */
char *browser_dump_dom(const char *browser, const char *html, const char *parent_directory,
                       struct tri_error *error);

#endif

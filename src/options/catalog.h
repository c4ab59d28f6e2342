/* The catalog of all flags in this build: the runtime's tables and each collector's. */
#ifndef TRICOLOR_OPTIONS_CATALOG_H
#define TRICOLOR_OPTIONS_CATALOG_H

#include "util/suggestion.h"
#include "util/text.h"

#include <tricolor/options.h>
#include <tricolor/toolkit/descriptor.h>

/* Returns a null-terminated list, which is empty if the collector declares no flags. */
const struct tri_flag_table *const *tri_get_collector_flag_tables(const struct tri_collector *collector);

/* The null-terminated list of the tables that every heap has. */
extern const struct tri_flag_table *const tri_runtime_flags[];

/* The member of tri_runtime_flags whose flags determine the heap's size. */
extern const struct tri_flag_table tri_heap_size_flags;

/* These functions take a name or an alias, and return null if there is no such flag. If several collectors
 * declare the same name, the catalog returns the first declaration. */
const struct tri_flag *tri_find_flag_in_table(const struct tri_flag_table *table, const char *name);
const struct tri_flag *tri_find_flag_in_tables(const struct tri_flag_table *const *tables, const char *name);
const struct tri_flag *tri_catalog_find_flag(const char *name);

/* Finds the flag or collector selector whose name is closest to `input`. */
struct tri_suggestion tri_catalog_suggest_flag(const char *input);

#endif

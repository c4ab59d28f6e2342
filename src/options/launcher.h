/* The options of the java launcher: all those that do not start with -XX. */
#ifndef TRICOLOR_OPTIONS_LAUNCHER_H
#define TRICOLOR_OPTIONS_LAUNCHER_H

#include "options/option_list.h"

enum tri_launcher_syntax {
    TRI_SYNTAX_NO_VALUE, /* -server */
    TRI_SYNTAX_JOINED,   /* -Xss1m */
    TRI_SYNTAX_SEPARATE, /* -cp PATH, --add-opens X or --add-opens=X */
    TRI_SYNTAX_PROGRAM,  /* -jar FILE, followed by that program's arguments */
};

struct tri_launcher_option {
    const char *text;
    enum tri_launcher_syntax syntax;
    enum tri_option_kind kind;
    const char *flags[2];         /* The flags that the option sets. */
    char sign;                    /* The sign that it gives a boolean flag. */
    const char *size_description; /* Names the size in error messages. Null unless the value is a size. */
};

/* Returns null if `argument` is not a launcher option. */
const struct tri_launcher_option *tri_find_launcher_option(const char *argument);

/* Returns the option whose spelling is closest to `argument`. */
const char *tri_suggest_launcher_option(const char *argument);

#endif

# Tables of descriptors that are found by their files, so that adding one takes no edit elsewhere.

# Writes the source file `path`. It defines TABLE: the addresses of SYMBOLS, each a `const struct TYPE`, ended by
# null.
function(tricolor_write_registry path)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "TABLE;TYPE;HEADER;ATTRIBUTE" SYMBOLS)
    list(JOIN arg_SYMBOLS ", " symbols)
    list(JOIN arg_SYMBOLS ", &" addresses)
    file(CONFIGURE OUTPUT ${path} @ONLY CONTENT [[
/* Written by cmake/Registry.cmake. */
#include <@arg_HEADER@>

extern const struct @arg_TYPE@ @symbols@;
@arg_ATTRIBUTE@ const struct @arg_TYPE@ *const @arg_TABLE@[] = {&@addresses@, nullptr};
]])
endfunction()

# The table of a list of collectors. Further arguments go to the function above.
function(tricolor_write_collectors path names)
    list(TRANSFORM names PREPEND tri_collector_ OUTPUT_VARIABLE symbols)
    tricolor_write_registry(${path} TABLE tri_collectors TYPE tri_collector HEADER tricolor/collector.h
        SYMBOLS ${symbols} ${ARGN})
endfunction()

# The program behind scripts/soak.

file(GLOB sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "_test\\.c$")
add_executable(tricolor-soak ${sources})
target_link_libraries(tricolor-soak PRIVATE tricolor-tools)

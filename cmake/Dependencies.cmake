# What Tricolor links. The installed package reads this too.

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(tricolor_urcu REQUIRED IMPORTED_TARGET liburcu-bp liburcu-cds)
if(TRICOLOR_JEMALLOC)
    pkg_check_modules(tricolor_jemalloc REQUIRED IMPORTED_TARGET jemalloc)
endif()
pkg_check_modules(tricolor_jansson REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(tricolor_dw REQUIRED IMPORTED_TARGET libdw)

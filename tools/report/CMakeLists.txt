tricolor_add_layer(ARCHIVES ${command_archives} USES common analysis OPTIONS --embed-dir=${CMAKE_CURRENT_BINARY_DIR})

find_file(TRICOLOR_D3 d3.min.js PATHS /usr/share/javascript/d3 NO_CMAKE_FIND_ROOT_PATH DOC "D3, version 3")
if(NOT TRICOLOR_D3)
    message(FATAL_ERROR "The report needs D3 version 3: install libjs-d3, or set TRICOLOR_D3 to its d3.min.js")
endif()

# Sets `variable` to the text of the files that follow, and configures again when one of them changes.
function(tricolor_concatenate_files variable)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
    execute_process(COMMAND ${CMAKE_COMMAND} -E cat ${ARGN} OUTPUT_VARIABLE text COMMAND_ERROR_IS_FATAL ANY)
    set(${variable} "${text}" PARENT_SCOPE)
endfunction()

# page.c embeds the assembled page.
file(GLOB page_scripts CONFIGURE_DEPENDS page/*.js)
tricolor_concatenate_files(PAGE_SCRIPTS ${page_scripts})
tricolor_concatenate_files(PAGE_STYLE ${CMAKE_CURRENT_SOURCE_DIR}/page/style.css)
tricolor_concatenate_files(PAGE_D3 ${TRICOLOR_D3})
configure_file(page/template.html report-template.html @ONLY)

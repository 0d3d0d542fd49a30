# Bundles the HTML report's page, which html/document.c embeds.
find_file(D3_SCRIPT d3.min.js PATHS /usr/share/javascript/d3 NO_DEFAULT_PATH
          DOC "D3 3.5, as in the package libjs-d3")
find_file(D3_LICENCE copyright PATHS /usr/share/doc/libjs-d3 NO_DEFAULT_PATH
          DOC "D3's licence notice")
if(NOT D3_SCRIPT OR NOT D3_LICENCE)
  message(FATAL_ERROR "D3 3.5 was not found. Install libjs-d3, or set D3_SCRIPT and D3_LICENCE.")
endif()

set(page_directory ${CMAKE_CURRENT_BINARY_DIR}/page)
set(page_outputs page.css page.js library.js licence.txt)
list(TRANSFORM page_outputs PREPEND ${page_directory}/)
file(GLOB_RECURSE page_sources CONFIGURE_DEPENDS html/page/*.js html/page/*.css)

add_custom_command(OUTPUT ${page_outputs}
  COMMAND ${CMAKE_COMMAND} -DSOURCE=${CMAKE_CURRENT_LIST_DIR}/page -DOUTPUT=${page_directory}
          -P ${CMAKE_CURRENT_LIST_DIR}/bundle.cmake
  COMMAND ${CMAKE_COMMAND} -E copy ${D3_SCRIPT} ${page_directory}/library.js
  COMMAND ${CMAKE_COMMAND} -E copy ${D3_LICENCE} ${page_directory}/licence.txt
  DEPENDS ${page_sources} html/bundle.cmake ${D3_SCRIPT} ${D3_LICENCE}
  COMMENT "Bundling the HTML report's page"
  VERBATIM)
set_source_files_properties(html/document.c PROPERTIES
  OBJECT_DEPENDS "${page_outputs}"
  COMPILE_DEFINITIONS PAGE_DIRECTORY="${page_directory}")

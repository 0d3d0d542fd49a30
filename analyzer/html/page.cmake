# Bundles the HTML report's page, which html/document.c embeds.
find_file(D3_SCRIPT d3.min.js HINTS ${PROJECT_BINARY_DIR}
          PATH_SUFFIXES node_modules/d3 share/javascript/d3 lib/node_modules/d3 share/nodejs/d3
          DOC "D3 3.5, as in the package libjs-d3")
set(d3_text "")
if(D3_SCRIPT AND EXISTS ${D3_SCRIPT})
  file(READ ${D3_SCRIPT} d3_text)
  get_filename_component(d3_directory ${D3_SCRIPT} DIRECTORY)
  find_file(D3_LICENCE NAMES LICENSE copyright PATHS ${d3_directory} /usr/share/doc/libjs-d3
            NO_DEFAULT_PATH DOC "D3's licence notice")
endif()
if(D3_LICENCE AND d3_text MATCHES "version: ?\"3\\.5")
  set(d3_script ${D3_SCRIPT})
  set(d3_licence ${D3_LICENCE})
else()
  message(WARNING "No D3 3.5 with its licence, so no `heapledger html`: see docs/installing.md.")
  if(D3_SCRIPT)
    unset(D3_SCRIPT CACHE) # Another version: look again next time.
  endif()
  set(d3_script ${CMAKE_CURRENT_BINARY_DIR}/no-d3)
  set(d3_licence ${d3_script})
  file(CONFIGURE OUTPUT ${d3_script} CONTENT "")
endif()

set(page_directory ${CMAKE_CURRENT_BINARY_DIR}/page)
set(page_outputs page.css page.js library.js licence.txt)
list(TRANSFORM page_outputs PREPEND ${page_directory}/)
file(GLOB_RECURSE page_sources CONFIGURE_DEPENDS html/page/*.js html/page/*.css)

add_custom_command(OUTPUT ${page_outputs}
  COMMAND ${CMAKE_COMMAND} -DSOURCE=${CMAKE_CURRENT_LIST_DIR}/page -DOUTPUT=${page_directory}
          -P ${CMAKE_CURRENT_LIST_DIR}/bundle.cmake
  COMMAND ${CMAKE_COMMAND} -E copy ${d3_script} ${page_directory}/library.js
  COMMAND ${CMAKE_COMMAND} -E copy ${d3_licence} ${page_directory}/licence.txt
  DEPENDS ${page_sources} html/bundle.cmake ${d3_script} ${d3_licence}
  COMMENT "Bundling the HTML report's page"
  VERBATIM)
set_source_files_properties(html/document.c PROPERTIES
  OBJECT_DEPENDS "${page_outputs}"
  COMPILE_DEFINITIONS PAGE_DIRECTORY="${page_directory}")

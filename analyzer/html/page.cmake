# Bundles the HTML report's page, which html/document.c embeds.
set(page_directory ${CMAKE_CURRENT_BINARY_DIR}/page)
set(page_outputs ${page_directory}/page.css ${page_directory}/page.js)
file(GLOB_RECURSE page_sources CONFIGURE_DEPENDS html/page/*.js html/page/*.css)

add_custom_command(OUTPUT ${page_outputs}
  COMMAND ${CMAKE_COMMAND} -DSOURCE=${CMAKE_CURRENT_LIST_DIR}/page -DOUTPUT=${page_directory}
          -P ${CMAKE_CURRENT_LIST_DIR}/bundle.cmake
  DEPENDS ${page_sources} html/bundle.cmake
  COMMENT "Bundling the HTML report's page"
  VERBATIM)
set_source_files_properties(html/document.c PROPERTIES
  OBJECT_DEPENDS "${page_outputs}"
  COMPILE_DEFINITIONS PAGE_DIRECTORY="${page_directory}")

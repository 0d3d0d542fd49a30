# The HTML report, driven in headless browsers. scripts/test installs playwright-core for it.
set(NODE_TOOLS ${PROJECT_SOURCE_DIR}/build/node CACHE PATH "Where scripts/node was installed")
find_program(BROWSER_chromium NAMES chromium chromium-browser google-chrome)
find_program(BROWSER_firefox NAMES firefox-esr firefox)
find_program(NODE node)

# Each NAME.test.mjs becomes the test page_BROWSER_NAME.
file(GLOB scripts CONFIGURE_DEPENDS *.test.mjs)
foreach(browser chromium firefox)
  if(NOT (BROWSER_${browser} AND NODE AND EXISTS ${NODE_TOOLS}/node_modules))
    add_test(NAME page_${browser} COMMAND ${CMAKE_COMMAND} -E echo
             "[SKIP] page: it needs ${browser} and Node.js")
    set_tests_properties(page_${browser} PROPERTIES LABELS "e2e;${browser}" SKIP_REGULAR_EXPRESSION SKIP)
    continue()
  endif()
  foreach(script ${scripts})
    get_filename_component(name ${script} NAME_WE)
    add_test(NAME page_${browser}_${name} COMMAND ${NODE} ${script})
    set_tests_properties(page_${browser}_${name} PROPERTIES LABELS "e2e;${browser}" TIMEOUT 300 ENVIRONMENT
      "BINARY_DIR=${PROJECT_BINARY_DIR};BROWSER=${browser};BROWSER_PATH=${BROWSER_${browser}};NODE_TOOLS=${NODE_TOOLS}")
  endforeach()
endforeach()

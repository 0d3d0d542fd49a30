# The HTML report, driven in headless Chromium. scripts/test installs playwright-core for it.
set(NODE_TOOLS ${PROJECT_SOURCE_DIR}/build/node CACHE PATH "Where scripts/node was installed")
find_program(CHROMIUM NAMES chromium chromium-browser google-chrome)
find_program(NODE node)

if(CHROMIUM AND NODE AND EXISTS ${NODE_TOOLS}/node_modules)
  add_test(NAME page COMMAND ${NODE} ${CMAKE_CURRENT_SOURCE_DIR}/page.test.mjs)
else()
  add_test(NAME page COMMAND ${CMAKE_COMMAND} -E echo "[SKIP] page: it needs Chromium and Node.js")
  set_tests_properties(page PROPERTIES SKIP_REGULAR_EXPRESSION SKIP)
endif()
set_tests_properties(page PROPERTIES LABELS e2e TIMEOUT 300 ENVIRONMENT
  "BINARY_DIR=${PROJECT_BINARY_DIR};CHROMIUM=${CHROMIUM};NODE_TOOLS=${NODE_TOOLS}")

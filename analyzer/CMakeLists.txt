# Sources are found by glob: a new file in any folder needs no line here.
pkg_check_modules(ANALYZER REQUIRED IMPORTED_TARGET glib-2.0>=2.66 jansson libdw libelf
  libprotobuf-c sqlite3 zlib liblzma libzstd)
# Only its libraries: its flags would narrow the features of libc for every file.
pkg_check_modules(CURSES REQUIRED ncursesw)
find_library(DEFLATE_LIBRARY deflate REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS */*.c)
list(FILTER sources EXCLUDE REGEX "/plan/[^/]*$")
add_library(heapledger_analyzer STATIC ${sources})
target_include_directories(heapledger_analyzer PUBLIC .)
target_compile_definitions(heapledger_analyzer PUBLIC
  HEAPLEDGER_VERSION="${PROJECT_VERSION}"
  GLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_66
  GLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_66)
set(backports "SHELL:-include \"${CMAKE_CURRENT_SOURCE_DIR}/base/glib_backports.h\"")
if(HEAPLEDGER_QUICK_BUILD) # Most of the time would go to reading GLib's headers.
  target_precompile_headers(heapledger_analyzer PRIVATE base/glib_backports.h)
  target_compile_options(heapledger_analyzer INTERFACE ${backports} PUBLIC -O0 -g0)
else()
  target_compile_options(heapledger_analyzer PUBLIC ${backports})
endif()
target_link_libraries(heapledger_analyzer PUBLIC
  heapledger_common PkgConfig::ANALYZER PkgConfig::LZ4 ${DEFLATE_LIBRARY} ${CURSES_LINK_LIBRARIES}
  ${CMAKE_DL_LIBS} m)

# export/NAME.proto becomes "export/NAME.pb-c.h" and its code.
find_program(PROTOC_C NAMES protoc-c protoc REQUIRED)
file(GLOB schemas CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} export/*.proto)
set(generated_dir ${CMAKE_CURRENT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated_dir})
foreach(schema ${schemas})
  string(REPLACE .proto .pb-c stem ${schema})
  add_custom_command(OUTPUT ${generated_dir}/${stem}.c ${generated_dir}/${stem}.h
    COMMAND ${PROTOC_C} --c_out=${generated_dir} ${schema}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR} DEPENDS ${schema} VERBATIM)
  list(APPEND schema_sources ${generated_dir}/${stem}.c)
endforeach()
add_custom_target(export_schemas DEPENDS ${schema_sources})
add_dependencies(generated_sources export_schemas)
add_dependencies(heapledger_analyzer export_schemas)
target_sources(heapledger_analyzer PRIVATE ${schema_sources})
target_include_directories(heapledger_analyzer SYSTEM PUBLIC ${generated_dir})

file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_source_files_properties(cli/record_preload.c PROPERTIES
  COMPILE_DEFINITIONS BIN_TO_LIB="${bin_to_lib}")

# Vector moves of fields that were just stored one by one stall the replay's inner loop.
target_compile_options(heapledger_analyzer PRIVATE -fno-tree-vectorize -fno-tree-slp-vectorize)

include(html/page.cmake)
include(symbols/demangle.cmake)

if(HEAPLEDGER_SANITIZE)
  set(sanitize -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  # With sanitizers, gcc gives false warnings about bounds.
  target_compile_options(heapledger_analyzer PUBLIC ${sanitize} -Wno-error)
  target_link_options(heapledger_analyzer PUBLIC ${sanitize})
endif()

add_executable(heapledger main.c)
target_link_libraries(heapledger PRIVATE heapledger_analyzer)
add_dependencies(heapledger heapledger_preload)
set_target_properties(heapledger PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# The recorder runs this. It is a program of its own, so that no report has to load the decoder.
pkg_check_modules(CAPSTONE REQUIRED IMPORTED_TARGET GLOBAL capstone>=4.0)
file(GLOB planner_sources CONFIGURE_DEPENDS plan/*.c plan/arch/${CMAKE_SYSTEM_PROCESSOR}/*.c)
add_executable(heapledger_plan ${planner_sources})
target_link_libraries(heapledger_plan PRIVATE heapledger_analyzer PkgConfig::CAPSTONE)
target_link_options(heapledger_plan PRIVATE LINKER:--as-needed)
add_dependencies(heapledger heapledger_plan)
set_target_properties(heapledger_plan PROPERTIES OUTPUT_NAME heapledger-plan
                                                 RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# Files are found by glob; docs/development.md says where each kind goes.
option(HEAPLEDGER_TESTS "Build the tests, which need Criterion" OFF)
add_subdirectory(bench EXCLUDE_FROM_ALL)
add_subdirectory(fuzz EXCLUDE_FROM_ALL)
if(NOT HEAPLEDGER_TESTS)
  return()
endif()

enable_language(CXX)
include(programs.cmake)
add_subdirectory(page)
add_subdirectory(verify)
pkg_check_modules(HARNESS REQUIRED IMPORTED_TARGET criterion glib-2.0 jansson)

file(GLOB harness_sources CONFIGURE_DEPENDS harness/*.c)
add_library(harness STATIC ${harness_sources})
target_include_directories(harness PUBLIC . ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/analyzer)
target_compile_definitions(harness PUBLIC
  SOURCE_DIR="${PROJECT_SOURCE_DIR}"
  BINARY_DIR="${PROJECT_BINARY_DIR}")
target_link_libraries(harness PUBLIC
  PkgConfig::HARNESS PkgConfig::LZ4 m $<TARGET_NAME_IF_EXISTS:heapledger_analyzer>)

# How many times longer than usual anything may take. What is cross-built will be emulated.
set(slowdown 1)
if(CMAKE_CROSSCOMPILING)
  set(slowdown 20)
endif()
math(EXPR timeout "300 * ${slowdown}")
set_source_files_properties(harness/command.c PROPERTIES COMPILE_DEFINITIONS SLOWDOWN=${slowdown})

# tests/KIND/NAME.c becomes the target and the test KIND_NAME, with the label KIND. A line
# " * sources: FILE..." in its first comment adds files of the project, such as the recorder's.
foreach(kind unit e2e)
  file(GLOB sources CONFIGURE_DEPENDS ${kind}/*.c)
  foreach(source ${sources})
    get_filename_component(name ${source} NAME_WE)
    read_header_words(${source} sources extra_sources)
    list(TRANSFORM extra_sources PREPEND ${PROJECT_SOURCE_DIR}/)
    add_executable(${kind}_${name} ${source} ${extra_sources})
    target_link_libraries(${kind}_${name} PRIVATE harness)
    target_compile_options(${kind}_${name} PRIVATE $<$<STREQUAL:${kind},e2e>:-O0>) # They only wait.
    add_test(NAME ${kind}_${name} COMMAND ${kind}_${name} --jobs 1 --verbose)
    # Criterion passes a test whose process reports a leak on its way out.
    set_tests_properties(${kind}_${name} PROPERTIES
      LABELS ${kind} TIMEOUT ${timeout} FAIL_REGULAR_EXPRESSION "SUMMARY: [A-Za-z]+Sanitizer")
  endforeach()
endforeach()

target_link_libraries(unit_plan_aarch64 PRIVATE PkgConfig::CAPSTONE)
target_compile_definitions(e2e_linkage PRIVATE RECORDER_HAS_OWN_LZ4=$<BOOL:${LZ4_ARCHIVE_FITS}>)

# These exercise the recorder, which no sanitizer can be linked into.
set_tests_properties(e2e_allocators e2e_footprint e2e_hosts e2e_linkage e2e_privacy e2e_real_programs e2e_stacks e2e_untraceable
  PROPERTIES LABELS "e2e;recorder")

# Only so that the golden recordings' program is still compiled and linted.
add_library(golden_program OBJECT golden/golden.c)
target_include_directories(golden_program PRIVATE programs)
target_compile_definitions(golden_program PRIVATE BUILD_DIR="")

# Likewise. e2e_python builds these for the interpreter under test.
pkg_check_modules(PYTHON QUIET python3)
if(PYTHON_FOUND)
  file(GLOB python_sources CONFIGURE_DEPENDS python/*.c)
  add_library(python_extensions OBJECT EXCLUDE_FROM_ALL ${python_sources})
  target_include_directories(python_extensions SYSTEM PRIVATE ${PYTHON_INCLUDE_DIRS})
endif()

# The emulated machine has no Go, and would take minutes to build this.
find_program(GO go)
if(CMAKE_CROSSCOMPILING AND GO)
  set(go_source ${CMAKE_CURRENT_SOURCE_DIR}/programs/generated/strings.go)
  add_custom_command(OUTPUT strings DEPENDS ${go_source} VERBATIM
    COMMAND ${CMAKE_COMMAND} -E env GOARCH=arm64 CGO_ENABLED=1 CC=${CMAKE_C_COMPILER}
            ${GO} build "-ldflags=-s -w" -o strings ${go_source})
  add_custom_target(go_program ALL DEPENDS strings)
endif()

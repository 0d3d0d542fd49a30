cmake_minimum_required(VERSION 3.18)
project(heapledger VERSION 0.2.0 LANGUAGES C
        DESCRIPTION "A heap tracer that explains leaks, resident memory and who owns it")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "The kind of build" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

option(HEAPLEDGER_SANITIZE "Build the analyzer with ASan and UBSan" OFF)
option(HEAPLEDGER_QUICK_BUILD "Build the analyzer unoptimised and without debug information" OFF)
option(HEAPLEDGER_WERROR "Make warnings errors, as CI does" OFF)

include(GNUInstallDirs)
find_package(PkgConfig REQUIRED)
pkg_check_modules(LZ4 REQUIRED IMPORTED_TARGET liblz4)

add_compile_options(-Wall -Wextra $<$<BOOL:${HEAPLEDGER_WERROR}>:-Werror>)
if(CMAKE_C_COMPILER_ID STREQUAL GNU AND CMAKE_C_COMPILER_VERSION VERSION_LESS 11)
  add_compile_options(-Wno-missing-field-initializers) # It warns of designated ones too.
endif()
add_compile_definitions(_GNU_SOURCE)
include_directories(include)

# What must exist before clang-tidy can read the sources. Generators add themselves to it.
add_custom_target(generated_sources)

add_subdirectory(preload)
add_subdirectory(analyzer)
add_subdirectory(scripts/packaging)
add_subdirectory(docs/example EXCLUDE_FROM_ALL)
enable_testing()
add_subdirectory(tests)

# Each C file here is a libFuzzer target, fuzz_NAME. Only the build of scripts/fuzz links them.
add_library(fuzz_support STATIC support/fuzz.c)
target_link_libraries(fuzz_support PUBLIC heapledger_analyzer)

file(GLOB sources CONFIGURE_DEPENDS *.c)
foreach(source ${sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(fuzz_${name} ${source})
  target_link_libraries(fuzz_${name} PRIVATE fuzz_support heapledger_common)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
endforeach()
target_compile_definitions(fuzz_index PRIVATE GOLDEN_DIR="${PROJECT_SOURCE_DIR}/tests/golden")

add_executable(make_seed support/make_seed.c)
target_link_libraries(make_seed PRIVATE heapledger_analyzer)

add_executable(make_folded_seed support/make_folded_seed.c)
target_link_libraries(make_folded_seed PRIVATE heapledger_analyzer)
add_executable(tour support/tour.c)
target_link_options(tour PRIVATE -pthread)

option(HEAPLEDGER_FUZZ "Give the analyzer libFuzzer's coverage counters; needs clang" OFF)
if(HEAPLEDGER_FUZZ)
  # clang takes NULL + 0, the end of an empty array, for an overflow. The gcc build keeps the check.
  target_compile_options(heapledger_analyzer PRIVATE
    -fsanitize=fuzzer-no-link -fno-sanitize=pointer-overflow)
endif()

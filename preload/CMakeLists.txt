if(NOT IS_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/arch/${CMAKE_SYSTEM_PROCESSOR})
  message(FATAL_ERROR "The recorder has no port to ${CMAKE_SYSTEM_PROCESSOR}")
endif()
find_path(UNWIND_INCLUDE_DIR libunwind.h REQUIRED)
# Linked in and hidden, so that the host neither shares our lz4 nor is made to use it.
find_library(LZ4_ARCHIVE liblz4.a REQUIRED)

# The stateless parts, which `heapledger record` and `heapledger snapshot` use too.
set(common_sources file/bookends.c file/chunk.c file/directory.c os/clock.c os/text.c
                   process/obstacle.c process/settings.c)
file(GLOB scanner_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
     scan/*.c arch/${CMAKE_SYSTEM_PROCESSOR}/scan_*.c)
list(REMOVE_ITEM scanner_sources scan/self.c)
add_library(heapledger_common STATIC ${common_sources} ${scanner_sources})
set_target_properties(heapledger_common PROPERTIES POSITION_INDEPENDENT_CODE ON
                                                   C_VISIBILITY_PRESET hidden)
target_include_directories(heapledger_common PUBLIC . arch/${CMAKE_SYSTEM_PROCESSOR})

file(GLOB recorder_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
     api/*.c file/*.c hooks/*.c os/*.c process/*.c scan/self.c stack/*.c stream/*.c)
list(REMOVE_ITEM recorder_sources ${common_sources})
list(TRANSFORM recorder_sources PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
set_property(GLOBAL PROPERTY recorder_sources ${recorder_sources})

# With verify_stacks = 1, one of the extra sources must define walker_verify().
function(add_recorder target verify_stacks)
  get_property(sources GLOBAL PROPERTY recorder_sources)
  set(exports ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/exports.map)
  add_library(${target} SHARED ${sources} ${ARGN})
  set_target_properties(${target} PROPERTIES C_VISIBILITY_PRESET hidden LINK_DEPENDS ${exports})
  target_include_directories(${target} PRIVATE ${UNWIND_INCLUDE_DIR})
  target_compile_definitions(${target} PRIVATE VERIFY_STACKS=${verify_stacks})
  # The compiler must not take our malloc for the standard one.
  target_compile_options(${target} PRIVATE -fno-builtin-malloc -fno-builtin-free -fno-plt
                         -fno-tree-vectorize
                         -fasynchronous-unwind-tables -fno-stack-protector -U_FORTIFY_SOURCE)
  # Lazy binding would enter the loader from a hook, on whatever stack that has.
  target_link_options(${target} PRIVATE LINKER:--version-script=${exports} LINKER:-z,now
                      LINKER:-z,defs LINKER:-z,nodelete LINKER:--gc-sections
                      LINKER:--wrap=malloc,--wrap=calloc,--wrap=free)
  target_link_libraries(${target} PRIVATE heapledger_common ${LZ4_ARCHIVE})
endfunction()

add_recorder(heapledger_preload 0)
set_target_properties(heapledger_preload PROPERTIES OUTPUT_NAME heapledger
                                                    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

if(NOT IS_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/common/arch/${CMAKE_SYSTEM_PROCESSOR})
  message(FATAL_ERROR "The recorder has no port to ${CMAKE_SYSTEM_PROCESSOR}")
endif()
# clang has no __builtin_dwarf_cfa() that is right there.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64 AND NOT CMAKE_C_COMPILER_ID STREQUAL GNU)
  message(FATAL_ERROR "On aarch64 the recorder must be built with gcc")
endif()
include(lz4.cmake)

# What the recorder and the command both use.
file(GLOB common_sources CONFIGURE_DEPENDS common/*/*.c common/arch/${CMAKE_SYSTEM_PROCESSOR}/*.c)
add_library(heapledger_common STATIC ${common_sources})
set_target_properties(heapledger_common PROPERTIES POSITION_INDEPENDENT_CODE ON
                                                   C_VISIBILITY_PRESET hidden)
target_include_directories(heapledger_common PUBLIC . common/arch/${CMAKE_SYSTEM_PROCESSOR}
                                                    ${LZ4_INCLUDE_DIRS})
target_link_libraries(heapledger_common PUBLIC ${CMAKE_DL_LIBS})
# This code runs between two of the program's instructions: see common/finish/finish.h.
file(GLOB finisher_sources CONFIGURE_DEPENDS common/finish/*.c
     common/arch/${CMAKE_SYSTEM_PROCESSOR}/entries.c)
set_source_files_properties(${finisher_sources} PROPERTIES COMPILE_OPTIONS
                            "-O2;-mgeneral-regs-only;-fno-builtin;-fno-stack-protector")

# The same code as a flat image, which is lent to a process that has no recorder: common/pause/loan.h.
add_executable(heapledger_loan ${finisher_sources})
set(loan_script ${CMAKE_CURRENT_SOURCE_DIR}/common/finish/loan.ld)
set(loan_image ${CMAKE_CURRENT_BINARY_DIR}/loan.bin)
set_target_properties(heapledger_loan PROPERTIES C_VISIBILITY_PRESET hidden LINK_DEPENDS ${loan_script})
target_include_directories(heapledger_loan PRIVATE . common/arch/${CMAKE_SYSTEM_PROCESSOR})
target_compile_options(heapledger_loan PRIVATE -fPIE -fno-lto -fno-sanitize=all -fno-profile-arcs)
target_link_options(heapledger_loan PRIVATE -nostdlib -static -no-pie -fno-lto -T ${loan_script}
                    LINKER:--build-id=none)
add_custom_command(OUTPUT ${loan_image} DEPENDS heapledger_loan
  COMMAND ${CMAKE_OBJCOPY} -O binary -j .text $<TARGET_FILE:heapledger_loan> ${loan_image} VERBATIM)
set_source_files_properties(common/pause/loan.c PROPERTIES OBJECT_DEPENDS ${loan_image}
                            COMPILE_DEFINITIONS LOAN_IMAGE="${loan_image}")

file(GLOB recorder_sources CONFIGURE_DEPENDS */*.c)
set_property(GLOBAL PROPERTY recorder_sources ${recorder_sources})

# With verify_stacks = 1, one of the extra sources must define walker_verify().
function(add_recorder target verify_stacks)
  get_property(sources GLOBAL PROPERTY recorder_sources)
  set(exports ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/common/arch/${CMAKE_SYSTEM_PROCESSOR}/versions.map)
  add_library(${target} SHARED ${sources} ${ARGN})
  set_target_properties(${target} PROPERTIES C_VISIBILITY_PRESET hidden LINK_DEPENDS ${exports})
  target_compile_definitions(${target} PRIVATE VERIFY_STACKS=${verify_stacks})
  # The compiler must not take our malloc for the standard one.
  target_compile_options(${target} PRIVATE -fno-builtin-malloc -fno-builtin-free -fno-plt
                         -fno-tree-vectorize
                         -fasynchronous-unwind-tables -fno-stack-protector -U_FORTIFY_SOURCE)
  # Lazy binding would enter the loader from a hook, on whatever stack that has.
  target_link_options(${target} PRIVATE LINKER:--version-script=${exports} LINKER:-z,now
                      LINKER:-z,defs LINKER:-z,nodelete LINKER:--exclude-libs,ALL LINKER:--gc-sections
                      LINKER:-z,separate-code LINKER:--wrap=malloc,--wrap=calloc,--wrap=free)
  target_link_libraries(${target} PRIVATE heapledger_common recorder_lz4 pthread) # Not in libc before 2.34.
endfunction()

add_recorder(heapledger_preload 0)
set_target_properties(heapledger_preload PROPERTIES OUTPUT_NAME heapledger
                                                    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

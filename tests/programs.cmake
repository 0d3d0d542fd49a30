# Builds the small programs that tests trace. tests/programs/GROUP/NAME.c (or .cpp) becomes
# tests/programs/GROUP/NAME/NAME in the build tree, and part of the target programs_GROUP.
# Lines of the file's first comment say the rest:
#
#   flags: FLAG...          More compiler and linker flags.
#   needs: FLAG...          The same, but the program is left out where the toolchain lacks them.
#   library: NAME [SOURCE] [FLAG...]
#                           A shared library beside the program, compiled with -DLIBRARY, by default
#                           from the same file. -l finds it, and the macro BUILD_DIR names its place.
#   runpath: DIRECTORY      Where the program looks for libraries, such as $ORIGIN.
#   copies: NAME N          Copies of a library, called NAME.1 to NAME.N.
include(CheckLinkerFlag)

set(PROGRAM_FLAGS -O2 -g -pthread -fno-builtin -fno-optimize-sibling-calls -U_FORTIFY_SOURCE)

# Sets `result` to the list of what follows " * KEY: " on the lines of `source`.
function(read_header_lines source key result)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
  file(STRINGS ${source} lines REGEX "^ \\* ${key}: ")
  list(TRANSFORM lines REPLACE "^ \\* ${key}: +| *\\*/$" "")
  set(${result} "${lines}" PARENT_SCOPE)
endfunction()

function(read_header_words source key result)
  read_header_lines(${source} ${key} lines)
  list(JOIN lines " " text)
  separate_arguments(words UNIX_COMMAND "${text}")
  set(${result} "${words}" PARENT_SCOPE)
endfunction()

function(apply_program_flags target directory)
  set(compiler_flags ${PROGRAM_FLAGS} ${ARGN})
  list(FILTER compiler_flags EXCLUDE REGEX "^-(l|Wl,|static|rdynamic|no-pie)")
  target_compile_options(${target} PRIVATE ${compiler_flags}
    "$<$<COMPILE_LANGUAGE:CXX>:-std=gnu++17;-fsized-deallocation>")
  target_compile_definitions(${target} PRIVATE BUILD_DIR="${directory}")
  target_include_directories(${target} PRIVATE programs programs/arch/${CMAKE_SYSTEM_PROCESSOR}
                             ${PROJECT_SOURCE_DIR}/preload/common/arch/${CMAKE_SYSTEM_PROCESSOR})
  set(libraries ${ARGN})
  list(FILTER libraries INCLUDE REGEX "^-l")
  target_link_libraries(${target} PRIVATE ${libraries} ${CMAKE_DL_LIBS})
  list(FILTER ARGN EXCLUDE REGEX "^-l")
  target_link_options(${target} PRIVATE -pthread -L${directory} ${ARGN})
  set_target_properties(${target} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${directory} LIBRARY_OUTPUT_DIRECTORY ${directory})
endfunction()

function(add_program_library program source directory line)
  separate_arguments(flags UNIX_COMMAND "${line}")
  list(POP_FRONT flags file)
  if(flags MATCHES "^[^-;][^;]*\\.(c|cpp)(;|$)")
    list(POP_FRONT flags own_source)
    get_filename_component(beside ${source} DIRECTORY)
    set(source ${beside}/${own_source})
  endif()
  string(MAKE_C_IDENTIFIER ${program}_${file} target)
  set(path ${directory}/${file})
  get_filename_component(parent ${path} DIRECTORY)
  get_filename_component(name ${path} NAME)
  add_library(${target} MODULE ${source})
  apply_program_flags(${target} ${directory} -DLIBRARY ${flags})
  set_target_properties(${target} PROPERTIES
    PREFIX "" SUFFIX "" OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY ${parent})
  add_dependencies(${program} ${target})
  set_property(TARGET ${program} APPEND PROPERTY LINK_DEPENDS ${path})
endfunction()

function(add_library_copies program directory file count)
  foreach(number RANGE 1 ${count})
    add_custom_command(TARGET ${program} POST_BUILD
      COMMAND cp ${file} ${file}.${number} WORKING_DIRECTORY ${directory})
  endforeach()
endfunction()

function(add_program source)
  get_filename_component(name ${source} NAME_WE)
  get_filename_component(group ${source} DIRECTORY)
  get_filename_component(group ${group} NAME)
  set(target program_${group}_${name})
  set(directory ${CMAKE_CURRENT_BINARY_DIR}/programs/${group}/${name})

  read_header_words(${source} needs needs)
  if(needs)
    string(MAKE_C_IDENTIFIER "LINKS_WITH${needs}" available)
    list(JOIN needs " " CMAKE_REQUIRED_FLAGS)
    check_linker_flag(C "${needs}" ${available})
    if(NOT ${available})
      return()
    endif()
  endif()

  read_header_words(${source} flags flags)
  add_executable(${target} ${source})
  apply_program_flags(${target} ${directory} ${needs} ${flags})
  read_header_words(${source} runpath runpath)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} BUILD_RPATH "${runpath}")

  read_header_lines(${source} library libraries)
  foreach(line ${libraries})
    add_program_library(${target} ${source} ${directory} "${line}")
  endforeach()
  read_header_lines(${source} copies copies)
  foreach(line ${copies})
    separate_arguments(line)
    add_library_copies(${target} ${directory} ${line})
  endforeach()

  if(NOT TARGET programs_${group})
    add_custom_target(programs_${group})
  endif()
  add_dependencies(programs_${group} ${target})
endfunction()

file(GLOB program_sources CONFIGURE_DEPENDS programs/*/*.c programs/*/*.cpp)
foreach(source ${program_sources})
  add_program(${source})
endforeach()

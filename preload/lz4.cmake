# The target recorder_lz4. lz4 is linked in and hidden, so that the host neither shares ours nor is
# made to use it, and a container needs none. A system with no archive that fits in a shared library
# has to make do with its shared lz4.
include(CheckCSourceCompiles)

find_library(LZ4_ARCHIVE liblz4.a HINTS ${LZ4_LIBRARY_DIRS})
# From Debian 13 on, that archive leaves its checksum to xxHash.
find_library(XXHASH_ARCHIVE libxxhash.a HINTS ${LZ4_LIBRARY_DIRS})
set(lz4_archives ${LZ4_ARCHIVE} ${XXHASH_ARCHIVE})
list(FILTER lz4_archives EXCLUDE REGEX NOTFOUND$)

function(check_lz4_archives)
  set(CMAKE_REQUIRED_LIBRARIES ${lz4_archives})
  set(CMAKE_REQUIRED_FLAGS -fPIC)
  set(CMAKE_REQUIRED_LINK_OPTIONS -shared LINKER:-z,defs)
  unset(LZ4_ARCHIVE_FITS CACHE) # A package may have been installed since.
  check_c_source_compiles("int LZ4F_compressEnd(void); int main(void) { return LZ4F_compressEnd(); }"
                          LZ4_ARCHIVE_FITS)
endfunction()
check_lz4_archives()

add_library(recorder_lz4 INTERFACE)
if(LZ4_ARCHIVE_FITS)
  target_link_libraries(recorder_lz4 INTERFACE ${lz4_archives})
else()
  message(STATUS "No static lz4: the recorder will need liblz4.so.1 wherever it runs")
  target_link_libraries(recorder_lz4 INTERFACE PkgConfig::LZ4)
endif()

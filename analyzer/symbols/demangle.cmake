# Chooses the demangler. Distributions put libiberty's header in different places, or leave it out.
find_library(IBERTY_LIBRARY iberty)
find_path(IBERTY_INCLUDE_DIR demangle.h PATH_SUFFIXES libiberty binutils binutils/libiberty)
if(IBERTY_LIBRARY AND IBERTY_INCLUDE_DIR)
  set_source_files_properties(symbols/names.c PROPERTIES
    COMPILE_DEFINITIONS HAS_LIBIBERTY)
  target_include_directories(heapledger_analyzer SYSTEM PRIVATE ${IBERTY_INCLUDE_DIR})
  target_link_libraries(heapledger_analyzer PUBLIC ${IBERTY_LIBRARY})
else()
  message(WARNING "No libiberty: Rust's names, and C++ names over 1,024 bytes, will stay mangled.")
  target_link_libraries(heapledger_analyzer PUBLIC -l:libstdc++.so.6)
endif()

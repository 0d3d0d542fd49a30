# A script for CMake's interpreter, a C++ program that is all short strings. Set COUNT.
cmake_policy(VERSION 3.18)

function(describe number result)
  string(REGEX REPLACE "([0-9])" "\\1;" digits "${number}")
  list(TRANSFORM digits PREPEND "source_directory/file_")
  list(JOIN digits " " text)
  set(${result} "${text}" PARENT_SCOPE)
endfunction()

foreach(number RANGE ${COUNT})
  describe(${number} sources_${number})
endforeach()

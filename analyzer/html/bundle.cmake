# usage: cmake -DSOURCE=DIRECTORY -DOUTPUT=DIRECTORY -P bundle.cmake
# Joins the page's style sheets into page.css and its modules into page.js. The modules then share
# one scope, so their top-level names must differ, and only main.js may use another's on loading.
cmake_minimum_required(VERSION 3.18)

function(join_files result)
  set(joined "")
  foreach(path ${ARGN})
    file(READ ${path} text)
    string(APPEND joined "\n${text}")
  endforeach()
  set(${result} "${joined}" PARENT_SCOPE)
endfunction()

file(GLOB_RECURSE sheets ${SOURCE}/*.css)
join_files(style ${sheets})
file(WRITE ${OUTPUT}/page.css "${style}")

file(GLOB modules ${SOURCE}/*/*.js)
join_files(script ${modules} ${SOURCE}/main.js)
string(REGEX REPLACE "\nimport [^;]*;" "" script "${script}")
string(REPLACE "\nexport " "\n" script "${script}")
file(WRITE ${OUTPUT}/page.js "${script}")

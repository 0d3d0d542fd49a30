# What `cmake --install` and `cpack` deliver. Every path is relative, so the tree can be moved.
include(CMakePackageConfigHelpers)
set(cmake_directory ${CMAKE_INSTALL_LIBDIR}/cmake/heapledger)

add_custom_command(OUTPUT heapledger.1
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/manual.sh $<TARGET_FILE:heapledger> heapledger.1
  DEPENDS heapledger manual.sh)
if(NOT CMAKE_CROSSCOMPILING) # Otherwise run manual.sh where the command can run.
  add_custom_target(manual ALL DEPENDS heapledger.1)
endif()

add_library(heapledger_api INTERFACE)
target_include_directories(heapledger_api INTERFACE $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
set_target_properties(heapledger_api PROPERTIES EXPORT_NAME api)
set_target_properties(heapledger_preload PROPERTIES EXPORT_NAME recorder)
write_basic_package_version_file(heapledger-config-version.cmake COMPATIBILITY SameMajorVersion)

file(RELATIVE_PATH pkgconfig_to_include
     ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(heapledger.pc.in heapledger.pc @ONLY)

install(TARGETS heapledger heapledger_preload heapledger_api EXPORT heapledger)
install(TARGETS heapledger_plan DESTINATION ${CMAKE_INSTALL_LIBDIR}/heapledger)
install(EXPORT heapledger NAMESPACE heapledger:: FILE heapledger-config.cmake
        DESTINATION ${cmake_directory})
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/heapledger-config-version.cmake
        DESTINATION ${cmake_directory})
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/heapledger.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
install(FILES ${PROJECT_SOURCE_DIR}/include/heapledger.h TYPE INCLUDE)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/heapledger.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES completion.bash RENAME heapledger
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/CHANGELOG.md TYPE DOC)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs TYPE DOC)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The heapledger project")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
include(CPack)

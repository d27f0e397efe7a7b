# `cmake --install` and `cpack`. The wheel takes the `command` component from here, and the rest from python/.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(header_folder ${CMAKE_INSTALL_INCLUDEDIR}/exactile)
set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/exactile)
# Our own folder, so that the Z3 in it never stands in for the system's.
set(library_folder ${CMAKE_INSTALL_LIBDIR}/exactile)

get_property(libraries GLOBAL PROPERTY EXACTILE_LIBRARIES)
install(TARGETS ${libraries} EXPORT exactile ARCHIVE DESTINATION ${library_folder}
  INCLUDES DESTINATION ${header_folder})
install(DIRECTORY core reference simulator optimized proofs properties reports cli DESTINATION ${header_folder}
  FILES_MATCHING PATTERN *.hpp PATTERN *.h
  REGEX "/(tests|profiles|machines|recorded|templates|program|libfuzzer)$" EXCLUDE)
# For C, which includes it by its own name.
install(FILES properties/judge/exactile_op.h TYPE INCLUDE)
install(FILES README.md TYPE DOC)
install(DIRECTORY docs examples TYPE DOC PATTERN __pycache__ EXCLUDE)

if(EXACTILE_SUITE)
  # Debian has no Z3 that is new enough, so the one that was linked goes along, under the name that loads it.
  execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${Z3_LIBRARY} OUTPUT_VARIABLE z3_headers COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX REPLACE ".*SONAME +([^\n]+).*" "\\1" z3_name "${z3_headers}")
  file(REAL_PATH ${Z3_LIBRARY} z3_file)
  install(FILES ${z3_file} DESTINATION ${library_folder} RENAME ${z3_name} COMPONENT command)
  install(FILES cmake/z3-license.txt DESTINATION ${library_folder} COMPONENT command)
  target_link_libraries(exactile_z3 INTERFACE $<INSTALL_INTERFACE:$<INSTALL_PREFIX>/${library_folder}/${z3_name}>)
  set_target_properties(exactile_z3 PROPERTIES EXPORT_NAME z3)

  file(RELATIVE_PATH to_libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/exactile)
  set_target_properties(exactile PROPERTIES INSTALL_RPATH $ORIGIN/${to_libraries})
  install(TARGETS exactile exactile_z3 EXPORT exactile RUNTIME COMPONENT command)
endif()

install(EXPORT exactile NAMESPACE exactile:: FILE exactile-targets.cmake DESTINATION ${config_folder})
configure_file(cmake/exactile-config.cmake.in exactile-config.cmake @ONLY)
write_basic_package_version_file(exactile-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/exactile-config.cmake ${PROJECT_BINARY_DIR}/exactile-config-version.cmake
  cmake/op_tests.cmake properties/fuzz/regressions.cmake DESTINATION ${config_folder})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_STRIP_FILES ON)
  set(CPACK_PACKAGE_CONTACT "The Exactile project")
  set(CPACK_PACKAGE_DESCRIPTION "The exactile command, and C++ libraries for find_package(exactile).")
  set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  # The command runs without these; find_package(exactile) needs them.
  set(development libboost-dev libcli11-dev libfmt-dev libhwy-dev librapidcheck-dev libtomlplusplus-dev libxxhash-dev
    libzip-dev nlohmann-json3-dev pkg-config)
  list(JOIN development ", " CPACK_DEBIAN_PACKAGE_RECOMMENDS)
  include(CPack)
endif()

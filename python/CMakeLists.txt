find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

# nanobind's own sources are compiled here, and are not ours to keep free of warnings.
get_directory_property(our_options COMPILE_OPTIONS)
set_directory_properties(PROPERTIES COMPILE_OPTIONS "")
file(GLOB sources CONFIGURE_DEPENDS native/*.cpp)
nanobind_add_module(exactile_python NOMINSIZE NOSTRIP NB_SUPPRESS_WARNINGS ${sources})
target_compile_options(exactile_python PRIVATE ${our_options})
target_compile_definitions(exactile_python PRIVATE EXACTILE_VERSION="${PROJECT_VERSION}")
target_link_libraries(exactile_python PRIVATE exactile::judge exactile::reports)
target_link_options(exactile_python PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(exactile_python PROPERTIES OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY exactile)
install(TARGETS exactile_python DESTINATION . COMPONENT python EXCLUDE_FROM_ALL)

# Links complete the package in the build tree, so that PYTHONPATH=build/release/python finds it.
file(GLOB files CONFIGURE_DEPENDS exactile/*.py exactile/*.pyi exactile/py.typed)
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/exactile)
foreach(file ${files} ${PROJECT_BINARY_DIR}/bin)
  cmake_path(GET file FILENAME name)
  file(CREATE_LINK ${file} ${CMAKE_CURRENT_BINARY_DIR}/exactile/${name} SYMBOLIC)
endforeach()

if(EXACTILE_TESTS)
  add_subdirectory(tests)
endif()

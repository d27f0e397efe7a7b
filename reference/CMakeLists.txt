exactile_library(reference *.cpp ops/*.cpp)
target_link_libraries(exactile_reference PUBLIC exactile::core Boost::headers)

if(EXACTILE_TESTS)
  pkg_check_modules(mpfr REQUIRED IMPORTED_TARGET mpfr)
endif()
exactile_tests(reference LIBRARIES exactile::reference PkgConfig::mpfr SOURCES tests/convert_test.cpp tests/mpfr_test.cpp)

if(EXACTILE_TESTS)
  add_subdirectory(tests)
endif()

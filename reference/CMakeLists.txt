exactile_library(reference
  arithmetic.cpp convert.cpp decimal.cpp ladder.cpp run_table.cpp specials.cpp
  ops/broadcast.cpp ops/decompress.cpp ops/rowwise.cpp ops/scatter.cpp)
target_link_libraries(exactile_reference PUBLIC exactile::core Boost::headers)

if(EXACTILE_TESTS)
  pkg_check_modules(mpfr REQUIRED IMPORTED_TARGET mpfr)
endif()
exactile_tests(reference LIBRARIES exactile::reference PkgConfig::mpfr SOURCES tests/convert_test.cpp tests/mpfr_test.cpp)

exactile_library(reference convert.cpp decimal.cpp ladder.cpp run_table.cpp specials.cpp)
target_link_libraries(exactile_reference PUBLIC exactile::core Boost::headers)

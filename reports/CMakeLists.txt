exactile_library(reports html.cpp junit.cpp render.cpp reports.cpp)
target_link_libraries(exactile_reports PUBLIC exactile::core PRIVATE nlohmann_json::nlohmann_json)
target_include_directories(exactile_reports SYSTEM PRIVATE ${MUSTACHE_INCLUDE_DIR})

file(GLOB templates CONFIGURE_DEPENDS templates/*)
exactile_embed(exactile_reports report_templates ${templates})

exactile_tests(reports LIBRARIES exactile::reports SOURCES tests/reports_test.cpp)

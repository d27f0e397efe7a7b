# Free of RapidCheck and Z3, so that users and shared objects can link it.
exactile_library(judge
  judge/diagnosis.cpp judge/fit.cpp judge/hypotheses.cpp judge/input_class.cpp judge/judge.cpp judge/machine_draw.cpp judge/placement.cpp
  judge/replay_file.cpp judge/rig.cpp judge/stimulus.cpp judge/subject.cpp judge/sweep.cpp
  ops/broadcast.cpp ops/catalogue.cpp ops/decompress.cpp ops/op_json.cpp ops/rowwise.cpp ops/run.cpp ops/scatter.cpp ops/values.cpp)
target_link_libraries(exactile_judge PUBLIC exactile::reference exactile::optimized nlohmann_json::nlohmann_json)

exactile_library(suite
  suite/conversion_checks.cpp suite/conversion_laws.cpp suite/op_checks.cpp suite/outside_checks.cpp suite/proof_checks.cpp
  suite/property.cpp suite/replay.cpp suite/suite.cpp)
target_link_libraries(exactile_suite PUBLIC exactile::judge exactile::planner_proofs PRIVATE rapidcheck)
file(GLOB recorded CONFIGURE_DEPENDS recorded/*.csv)
exactile_embed(exactile_suite recorded_tables ${recorded})

exactile_tests(properties LIBRARIES exactile::suite SOURCES tests/judge_test.cpp tests/ops_test.cpp tests/suite_test.cpp)

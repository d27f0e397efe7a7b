exactile_library(proofs checked.cpp explorer.cpp formula.cpp path.cpp polynomial.cpp replay.cpp report.cpp script.cpp solver.cpp symbolic.cpp)
target_link_libraries(exactile_proofs PUBLIC exactile::core PRIVATE exactile_z3 Boost::headers)

exactile_library(planner_proofs *_proofs.cpp rounding_proof.cpp)
target_link_libraries(exactile_planner_proofs PUBLIC exactile::proofs exactile::planners PRIVATE exactile_z3)

exactile_tests(proofs LIBRARIES exactile::suite SOURCES tests/planted_faults_test.cpp tests/prover_test.cpp)

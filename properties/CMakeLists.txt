# Free of RapidCheck and Z3, so that users and shared objects can link it.
exactile_library(judge
  judge/diagnosis.cpp judge/fit.cpp judge/hypotheses.cpp judge/input_class.cpp judge/judge.cpp judge/placement.cpp
  judge/replay_file.cpp judge/rig.cpp judge/stimulus.cpp judge/subject.cpp judge/sweep.cpp)
target_link_libraries(exactile_judge PUBLIC exactile::reference exactile::optimized nlohmann_json::nlohmann_json)

# exactile_regressions(FOLDER [REPLAY OPTION...]) adds a test for each replay file in FOLDER. It fails while the
# saved fault reproduces. Options such as `--library $<TARGET_FILE:mine> --symbol f` name the subject to run.
function(exactile_regressions folder)
  file(GLOB files CONFIGURE_DEPENDS ${folder}/*.json)
  foreach(file ${files})
    cmake_path(GET file STEM name)
    add_test(NAME regression.${name} COMMAND exactile::exactile replay ${file} ${ARGN})
  endforeach()
endfunction()

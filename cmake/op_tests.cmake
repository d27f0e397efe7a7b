# exactile_add_op_tests(PROGRAM OP) gives ctest an entry for each check of an op that PROGRAM registers: its
# properties, examples, laws and proofs. Two more entries fuzz it, and write its report to OP-report/.
function(exactile_add_op_tests program op)
  set(script ${CMAKE_CURRENT_BINARY_DIR}/${op}_tests.cmake)
  # The list is asked for when ctest runs, so it follows the declaration.
  string(CONFIGURE [[
    set(program "$<TARGET_FILE:@program@>")
    execute_process(COMMAND "${program}" list checks OUTPUT_VARIABLE listing COMMAND_ERROR_IS_FATAL ANY)
    string(REGEX MATCHALL "(op|law|proof)/@op@/[^ \n]+" ids "${listing}")
    foreach(id ${ids})
      add_test(${id} "${program}" check ${id})
    endforeach()
    add_test(fuzz/@op@ "${program}" fuzz @op@ --time 3 --out @op@-fuzz)
    add_test(report/@op@ "${program}" check */@op@ --out @op@-report)
  ]] text @ONLY)
  file(GENERATE OUTPUT ${script} CONTENT "${text}")
  set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES ${script})
endfunction()

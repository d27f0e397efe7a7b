# Writes OUTPUT, a source file that names the commit checked out in SOURCE. It is touched only if that changes.
execute_process(COMMAND git --git-dir=.git describe --always --dirty --abbrev=12 --exclude=*
  WORKING_DIRECTORY ${SOURCE} OUTPUT_VARIABLE commit OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
if(commit STREQUAL "")
  set(commit "not built from a Git checkout")
endif()
file(CONFIGURE OUTPUT ${OUTPUT} CONTENT [[
namespace exactile {
const char* source_commit() { return "@commit@"; }
}  // namespace exactile
]])

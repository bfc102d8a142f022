# cmake -DPROGRAM=... -DOUTPUT=... -P StoreAnswers.cmake writes the source of stored_answer().

# The build may itself run as a task of mpirun or srun.
foreach(variable OMPI_COMM_WORLD_RANK PMIX_RANK PMI_RANK SLURM_STEP_NUM_TASKS)
  unset(ENV{${variable}})
endforeach()

# A program that cannot start here, as in cross-compiling, is asked again when it can.
function(store_answer)
  execute_process(COMMAND "${PROGRAM}" ${ARGN} OUTPUT_VARIABLE answer RESULT_VARIABLE status)
  set(answer "${answer}" PARENT_SCOPE)
  if(status EQUAL 0)
    list(JOIN ARGN "\", \"" words)
    set(cases "${cases}  if (words == Words{\"${words}\"}) return R\"answer(${answer})answer\";\n"
        PARENT_SCOPE)
  endif()
endfunction()

store_answer(--version)
store_answer(--help)
string(REGEX MATCHALL "\n  [a-z]+ " commands "${answer}")
foreach(command ${commands})
  string(STRIP "${command}" command)
  store_answer(${command} --help)
endforeach()

file(WRITE "${OUTPUT}" "#include <algorithm>
#include \"cli/stored_answers.h\"
using Words = std::vector<std::string_view>;
std::string_view magnet::stored_answer(const Words& given) {
  Words words = given;
  std::ranges::replace(words, \"-h\", \"--help\");
${cases}  return {};
}
")

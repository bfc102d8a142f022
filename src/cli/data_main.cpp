// The program of a build without LibTorch.

#include "cli/program.h"

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): only if stderr is gone
  return magnet::run_program(argc, argv);
}

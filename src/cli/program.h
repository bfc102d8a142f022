#pragma once

#include <exception>
#include <functional>
#include <string>
#include <vector>

namespace CLI {  // NOLINT(readability-identifier-naming): CLI11's
class App;
}

namespace magnet {

class World;

// What LibTorch adds to a program that reads code and data sets.
struct TorchParts {
  std::vector<std::string> features = {"no LibTorch"};
  std::function<void(CLI::App&, World&)> add_commands = [](CLI::App&, World&) {};
  std::function<std::string(const std::exception&)> message_of = &std::exception::what;
};

// Runs the command that the arguments name, reports any error, and returns the exit status.
int run_program(int argc, char** argv, const TorchParts& torch = {});

}  // namespace magnet

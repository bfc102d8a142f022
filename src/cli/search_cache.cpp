#include "cli/search_cache.h"

#include <unistd.h>

#include <cstdio>
#include <memory>
#include <stdexcept>

#include "cli/program.h"
#include "cli/search_command.h"

namespace magnet {
namespace {

std::vector<scan::Hit> search_only_the_cache(const scan::Snippet& query,
                                             const SearchArguments& arguments, scan::Result& read) {
  auto hits = scan::search_cache(query, arguments.top, arguments.options, read);
  if (!hits) throw std::runtime_error("the cache lacks something");
  return std::move(*hits);
}

}  // namespace

bool answer_search_from_cache(int argc, char** argv) {
  // Messages are held back, since the whole program would repeat them.
  const std::unique_ptr<FILE, int (*)(FILE*)> held(std::tmpfile(), std::fclose);
  const int messages = held ? ::dup(STDERR_FILENO) : -1;
  if (messages < 0) return false;
  ::dup2(::fileno(held.get()), STDERR_FILENO);
  TorchParts parts;
  parts.add_commands = [](CLI::App& app, World&) {
    add_search_command(app, search_only_the_cache);
  };
  const int status = run_program(argc, argv, parts);
  ::dup2(messages, STDERR_FILENO);
  ::close(messages);
  if (status != 0) return false;
  if (std::fseek(held.get(), 0, SEEK_SET) != 0) return true;
  for (int byte = 0; (byte = std::fgetc(held.get())) != EOF;) std::fputc(byte, stderr);
  return true;
}

}  // namespace magnet

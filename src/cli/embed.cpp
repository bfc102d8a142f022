#include <ATen/Parallel.h>
#include <fmt/ranges.h>

#include <bit>
#include <cmath>
#include <iostream>
#include <utility>

#include "api/default_model.h"
#include "api/source_units.h"
#include "base/csv.h"
#include "base/json_line.h"
#include "base/log.h"
#include "cli/batch_options.h"
#include "cli/commands.h"
#include "cli/watched.h"

namespace magnet {
namespace {

struct EmbedArguments : BatchArguments {
  UnitSelection selection;
};

struct Embedded {
  SourceUnits units;
  size_t width = 0;
  std::vector<float> values;  // [units, width]
  std::vector<size_t> rows;   // the units that could be read

  std::span<const float> vector(size_t unit) const {
    return std::span(values).subspan(unit * width, width);
  }

  nlohmann::ordered_json place(size_t unit) const {
    const auto& [name, start, end] = units.places[unit];
    return {{"file", units.snippets[unit].file.string()},
            {"name", name},
            {"start", start},
            {"end", end}};
  }
};

std::filesystem::path index_beside(std::filesystem::path matrix) {
  return matrix.replace_extension(".index.csv");
}

// NumPy's format 1.0, whose header is padded so that the values start at a multiple of 64 bytes.
void write_npy(std::ostream& file, const Embedded& embedded) {
  static_assert(std::endian::native == std::endian::little);
  constexpr std::string_view kStart("\x93NUMPY\x01\x00\x76\x00", 10);  // 0x76 bytes follow
  const std::string header =
      fmt::format("{{'descr': '<f4', 'fortran_order': False, 'shape': ({}, {}), }}",
                  embedded.rows.size(), embedded.width);
  file << kStart << fmt::format("{:<117}\n", header);
  for (const size_t row : embedded.rows) {
    const std::span<const float> vector = embedded.vector(row);
    file.write(reinterpret_cast<const char*>(vector.data()), vector.size_bytes());
  }
}

void write_vector_table(std::ostream& file, const Embedded& embedded, bool with_vectors) {
  file << "file,name,start,end";
  for (size_t i = 0; with_vectors && i < embedded.width; ++i) file << ",v" << i;
  file << '\n';
  for (const size_t row : embedded.rows) {
    std::string line = csv_line(embedded.place(row));
    if (with_vectors)
      line.insert(line.size() - 1, fmt::format(",{}", fmt::join(embedded.vector(row), ",")));
    file << line;
  }
}

// Entry by entry, since a JSON value of all the numbers would take many times their memory.
void print_vectors_json(const Embedded& embedded) {
  std::cout << '[';
  for (const size_t row : embedded.rows) {
    std::string entry = json_line(embedded.place(row));
    entry.resize(entry.rfind('}'));
    std::cout << fmt::format("{}\n{},\"vector\":[{}]}}", row == embedded.rows.front() ? "" : ",",
                             entry, fmt::join(embedded.vector(row), ","));
  }
  std::cout << "\n]\n";
}

Embedded embed_paths(const EmbedArguments& arguments, World& world) {
  const LoadedModel model(ModelFile(arguments.model), world, arguments.runtime);
  require_embedding(model);
  Embedded embedded;
  embedded.units = gather_units(arguments.selection, at::get_num_threads());
  embedded.width = model.detector.model->embedding_width();
  BatchRequest request = arguments.request;
  for (const UnitPlace& place : embedded.units.places) request.first_lines.push_back(place.start);
  embedded.values =
      embed_snippets(model, Compiler(arguments.compiler), embedded.units.snippets, request);
  for (size_t unit = 0; unit < embedded.units.places.size(); ++unit) {
    if (!std::isnan(embedded.vector(unit).front())) embedded.rows.push_back(unit);
  }
  return embedded;
}

void run_embed(EmbedArguments& arguments, World& world) {
  const std::filesystem::path named =
      std::exchange(arguments.model, model_or_default(arguments.model));
  arguments.selection.source = arguments.source;
  arguments.request.skip_unreadable = true;
  const std::filesystem::path& out = arguments.out;
  if (!out.empty()) {
    if (out.extension() != ".npy") throw InputError("--out names a matrix: end it in .npy");
    for (const auto& file : {out, index_beside(out)}) require_place_for(file, {arguments.model});
  }
  const Embedded embedded = watched(world, named, arguments.timeout_seconds,
                                    [&] { return embed_paths(arguments, world); });
  if (world.communicator().rank() != 0) return;
  if (embedded.rows.empty()) {
    log_warning("no {} was embedded", arguments.selection.whole_files ? "file" : "function");
  }
  if (!out.empty()) {
    write_atomically(out, [&](std::ostream& file) { write_npy(file, embedded); });
    write_atomically(index_beside(out), [&](std::ostream& file) {
      write_vector_table(file, embedded, /*with_vectors=*/false);
    });
    log_info("wrote {} vectors of {} values to {}, and their places to {}", embedded.rows.size(),
             embedded.width, out.string(), index_beside(out).string());
  }
  if (arguments.json) return print_vectors_json(embedded);
  if (out.empty()) write_vector_table(std::cout, embedded, /*with_vectors=*/true);
}

}  // namespace

void add_embed_command(CLI::App& app, World& world) {
  const auto arguments = std::make_shared<EmbedArguments>();
  UnitSelection& selection = arguments->selection;
  CLI::App* command = app.add_subcommand("embed", "Give each function of some files a vector");
  command->add_option("path", selection.paths, "Source files, or folders of them")->required();
  command->add_option("--out", arguments->out, "Write the matrix to X.npy, and X.index.csv");
  CLI::Option* whole = command->add_flag("--whole-files", selection.whole_files,
                                         "One vector for each file, and not for each function");
  command->add_option("--min-tokens", selection.min_tokens, "Leave out shorter functions")
      ->check(CLI::Range(0, 1 << 30).description(""))
      ->excludes(whole);
  command
      ->add_option("--exclude", selection.excludes,
                   "A pattern for names or paths, such as '*Test.java'")
      ->allow_extra_args(false);
  command->add_flag("--read-all", selection.read_all, "Also what git ignores");
  command->add_flag("--follow-links", selection.follow_links, "Also those that leave a folder");
  add_batch_options(*command, *arguments);
  command->footer("Example: magnet embed src --model runs/bcb --out vectors.npy");
  command->callback([arguments, &world] { run_embed(*arguments, world); });
}

}  // namespace magnet

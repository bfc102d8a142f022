#include <iostream>
#include <map>

#include "base/error.h"
#include "base/files.h"
#include "base/settings.h"
#include "cli/commands.h"
#include "cli/runtime_options.h"
#include "cli/watched.h"
#include "eval/side_by_side.h"
#include "report/pages.h"
#include "sweep/folder.h"
#include "train/run_folder.h"

namespace magnet {
namespace {

namespace fs = std::filesystem;

struct ReportArguments {
  std::vector<fs::path> folders;
  fs::path out;
  std::vector<std::string> forms;
  fs::path data;
  SideBySideRequest request;
  double timeout_seconds = Watchdog::kDefaultSeconds;
  bool json = false;
};

struct Form {
  const char* ending;
  std::string (Table::*write)() const;
};
const std::map<std::string, Form> kForms = {{"csv", {".csv", &Table::to_csv}},
                                            {"markdown", {".md", &Table::to_markdown}},
                                            {"latex", {".tex", &Table::to_latex}}};

report::Page read_page(const fs::path& folder) try {
  if (exists(folder / sweep::kPlanName)) return report::sweep_page(folder);
  if (exists(folder / kConfigFileName)) return report::run_page(folder);
  throw InputError("{} is not the folder of a run or a sweep: it has neither {} nor {}",
                   folder.string(), kConfigFileName, sweep::kPlanName);
} catch (const nlohmann::json::exception& error) {
  throw InputError("a file in {} is not as magnet wrote it: {}", folder.string(), error.what());
}

// Returns the files.
std::vector<std::string> write_page(const report::Page& page, const fs::path& file,
                                    const std::vector<std::string>& forms) {
  std::vector<std::string> written = {file};
  write_atomically(file, page.to_html());
  const fs::path folder = file.parent_path() / "tables";
  for (const std::string& name : forms) {
    create_directories(folder);
    const Form& form = kForms.at(name);
    for (const Table& table : page.tables()) {
      written.push_back(folder / fs::path(table.name + form.ending).filename());
      write_atomically(written.back(), (table.*form.write)());
    }
  }
  return written;
}

void print_report(const ReportArguments& arguments, const std::vector<std::string>& written,
                  nlohmann::ordered_json figures = nlohmann::ordered_json::object()) {
  if (!arguments.json) {
    for (const std::string& path : written) std::cout << path << '\n';
    return;
  }
  figures["files"] = written;
  std::cout << figures.dump(2, ' ', false, nlohmann::ordered_json::error_handler_t::replace)
            << '\n';
}

void report_on_one(const ReportArguments& arguments) {
  const fs::path& folder = arguments.folders.front();
  const fs::path file = arguments.out.empty() ? folder / "report.html" : arguments.out;
  print_report(arguments, write_page(read_page(folder), file, arguments.forms));
}

// Where a run is scored: on the data set that is named, or else on its own.
fs::path data_for(const fs::path& run, const fs::path& named) {
  if (!exists(run)) throw InputError("{} does not exist", run.string());
  if (exists(run / sweep::kPlanName)) {
    throw InputError("{} is a sweep: to compare its runs, name their folders, such as {}",
                     run.string(), (run / sweep::run_name(0)).string());
  }
  if (!named.empty()) return named;
  if (!exists(run / kConfigFileName)) {
    throw InputError("{} is not the folder of a run, so name a data set with --data", run.string());
  }
  fs::path own = last_value(read_yaml_settings(run / kConfigFileName), "data");
  if (!is_directory(own)) {
    throw InputError("{} was trained on {}, which is not found from here: name it with --data",
                     run.string(), own.string());
  }
  return own;
}

void report_on_several(ReportArguments& arguments, World& world) {
  const fs::path file = arguments.out.empty() ? "comparison.html" : arguments.out;
  require_place_for(file, {});
  for (const fs::path& run : arguments.folders)
    arguments.request.entrants.push_back({run, data_for(run, arguments.data)});
  const auto comparison = watched(world, arguments.folders.front(), arguments.timeout_seconds,
                                  [&] { return evaluate_side_by_side(arguments.request, world); });
  if (world.communicator().rank() != 0) return;
  const report::Page page = report::comparison_page(comparison);
  if (!arguments.json) std::cout << page.tables().front().to_text() << '\n';
  print_report(arguments, write_page(page, file, arguments.forms), comparison);
}

}  // namespace

void add_report_command(CLI::App& app, World& world) {
  const auto arguments = std::make_shared<ReportArguments>();
  SideBySideRequest& request = arguments->request;
  CLI::App* command =
      app.add_subcommand("report", "Write a page on a run or a sweep, or compare several runs");
  command
      ->add_option(
          "folder", arguments->folders,
          "Of a run or a sweep; or several runs, each of which is tested against the first")
      ->required();
  command->add_option("--out", arguments->out,
                      "The page; by default FOLDER/report.html, or comparison.html for several");
  command->add_option("--tables", arguments->forms, "Also write each table to tables/ beside it")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::IsMember(kForms));
  command->add_flag("--json", arguments->json, "Print JSON");
  CLI::App* several = command->add_option_group("Comparing several runs");
  several->add_option("--data", arguments->data, "A data set for all; by default each run's own");
  several->add_option("--split", request.split)->capture_default_str();
  several->add_option("--tune-on", request.tune_on, "Choose each threshold on this other split");
  add_scoring_options(*several, request.runtime, request.scoring, arguments->timeout_seconds);
  command->footer(
      "Examples: magnet report runs/bcb --tables csv,latex\n"
      "          magnet report runs/a runs/b --split test");
  command->callback([arguments, several, &world] {
    if (!arguments->out.empty() && arguments->out.extension() != ".html")
      throw InputError("--out names the page, and so must end in .html");
    if (arguments->folders.size() > 1) return report_on_several(*arguments, world);
    if (several->count("--data") + several->count("--split") + several->count("--tune-on") > 0) {
      throw InputError(
          "--data, --split and --tune-on are for comparing several runs: for one, use magnet eval");
    }
    if (world.communicator().rank() == 0) report_on_one(*arguments);
  });
}

}  // namespace magnet

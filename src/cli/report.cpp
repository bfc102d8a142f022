#include <iostream>
#include <map>

#include "base/error.h"
#include "base/files.h"
#include "cli/commands.h"
#include "report/pages.h"
#include "sweep/folder.h"
#include "train/run_folder.h"

namespace magnet {
namespace {

namespace fs = std::filesystem;

struct ReportArguments {
  fs::path folder;
  std::vector<std::string> forms;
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

void run_report(const ReportArguments& arguments) {
  const report::Page page = read_page(arguments.folder);
  std::vector<std::string> written;
  const auto write = [&](const fs::path& path, const std::string& content) {
    create_directories(path.parent_path());
    write_atomically(path, content);
    written.push_back(path);
  };
  write(arguments.folder / "report.html", page.to_html());
  for (const std::string& name : arguments.forms) {
    const Form& form = kForms.at(name);
    for (const Table& table : page.tables()) {
      write(arguments.folder / "tables" / fs::path(table.name + form.ending).filename(),
            (table.*form.write)());
    }
  }
  if (arguments.json) {
    using Json = nlohmann::json;
    std::cout << Json{{"files", written}}.dump(2, ' ', false, Json::error_handler_t::replace)
              << '\n';
    return;
  }
  for (const std::string& path : written) std::cout << path << '\n';
}

}  // namespace

void add_report_command(CLI::App& app, World& world) {
  const auto arguments = std::make_shared<ReportArguments>();
  CLI::App* command = app.add_subcommand("report", "Write report.html for a run or a sweep");
  command->add_option("folder", arguments->folder, "Of the run or the sweep")->required();
  command->add_option("--tables", arguments->forms, "Also write each table to FOLDER/tables")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::IsMember(kForms));
  command->add_flag("--json", arguments->json, "Print the files written as JSON");
  command->footer("Example: magnet report runs/bcb --tables csv,latex");
  command->callback([arguments, &world] {
    if (world.communicator().rank() == 0) run_report(*arguments);
  });
}

}  // namespace magnet

#include <iostream>

#include "cli/commands.h"
#include "dist/watchdog.h"
#include "doctor/exchange.h"
#include "doctor/report.h"
#include "doctor/survey.h"

namespace magnet {
namespace {

using namespace doctor;

struct DoctorArguments {
  std::vector<std::string> overrides;
  bool json = false;
};

void run_doctor(const DoctorArguments& arguments, World& world, const Launch& launch) {
  RuntimeOptions options;
  Schema schema;
  options.declare(schema);
  double timeout_seconds = Watchdog::kDefaultSeconds;
  schema.real("train.timeout_seconds", timeout_seconds, {.low = Watchdog::kLeastSeconds});
  schema.apply(parse_overrides(arguments.overrides));
  // Of tasks that have not found each other, one reports. The rest must not fail, or the launcher
  // might end that one before it has spoken.
  if (world.communicator().size() == 1 && launch.task != 0) return;

  const Watchdog watchdog(world.communicator(), timeout_seconds);
  JobFacts job = survey(world, options, launch);
  // Shown at once, because a broken network stalls in the next step.
  if (!arguments.json) std::cout << placement_text(job) << std::flush;
  if (can_run(diagnose(job))) job.exchange = time_all_reduce(world, options);

  const std::vector<Finding> findings = diagnose(job);
  std::cout << (arguments.json ? report_json(job, findings) : verdict_text(job, findings));
  if (!can_run(findings)) throw CLI::RuntimeError(1);
}

}  // namespace

void add_doctor_command(CLI::App& app, World& world, const Launch& launch) {
  const auto arguments = std::make_shared<DoctorArguments>();
  CLI::App* command =
      app.add_subcommand("doctor", "Check versions, devices and the placement of ranks");
  command->add_option("settings", arguments->overrides,
                      "The job's train.device, train.precision, train.backend or train.threads");
  command->add_flag("--json", arguments->json, "Print the report as JSON");
  command->footer("Example, started as the job will be: srun --mpi=pmix magnet doctor");
  command->callback([arguments, &world, launch] { run_doctor(*arguments, world, launch); });
}

}  // namespace magnet

#include "doctor/survey.h"

#include <H5public.h>
#include <dlfcn.h>
#include <fmt/format.h>
#include <mpi.h>
#include <nlohmann/json.hpp>
#include <sched.h>
#include <sys/utsname.h>
#include <torch/headeronly/version.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "runtime/cpu.h"
#include "runtime/gpu_choice.h"

namespace magnet::doctor {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(RankFacts, host, local_rank, cores, job_cores,
                                                threads, cuda_build, job_gpus, visible_gpus,
                                                gpu_index, gpu_name, gpu_identity, gpu_has_bf16,
                                                versions)

namespace {

std::optional<int> number_in_environment(const char* name) {
  const char* text = std::getenv(name);
  if (text == nullptr) return std::nullopt;
  return static_cast<int>(std::strtol(text, nullptr, 10));
}

std::vector<int> own_cores() {
  cpu_set_t set{};
  ::sched_getaffinity(0, sizeof set, &set);
  std::vector<int> cores;
  for (int core = 0; core < CPU_SETSIZE; ++core) {
    if (CPU_ISSET(core, &set)) cores.push_back(core);
  }
  return cores;
}

// A thread that asks for every core is given those that its control group allows.
int count_job_cores() {
  cpu_set_t own{};
  cpu_set_t all{};
  std::memset(&all, 0xff, sizeof all);
  ::sched_getaffinity(0, sizeof own, &own);
  ::sched_setaffinity(0, sizeof all, &all);
  const auto allowed = static_cast<int>(own_cores().size());
  ::sched_setaffinity(0, sizeof own, &own);
  return std::min(allowed, number_in_environment("SLURM_CPUS_ON_NODE").value_or(allowed));
}

// By the driver's device files, which a build without CUDA can count too.
int count_job_gpus() {
  if (in_slurm_job()) {
    return number_in_environment("SLURM_GPUS_ON_NODE").value_or(0);
  }
  constexpr std::string_view kStem = "/dev/nvidia";
  int count = 0;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/dev", ignored)) {
    const std::string path = entry.path();
    const bool is_gpu = path.starts_with(kStem) && path.size() > kStem.size() &&
                        path.find_first_not_of("0123456789", kStem.size()) == std::string::npos;
    if (is_gpu && ::access(path.c_str(), R_OK | W_OK) == 0) ++count;
  }
  return count;
}

// Asks the library that is loaded, if any, so that this file is the same in both builds.
int loaded_version(const char* function) {
  const auto ask = reinterpret_cast<int (*)(int*)>(::dlsym(RTLD_DEFAULT, function));
  int version = 0;
  return ask != nullptr && ask(&version) == 0 ? version : 0;
}

std::map<std::string, std::string> find_versions() {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> mpi{};
  int length = 0;
  MPI_Get_library_version(mpi.data(), &length);
  std::array<unsigned, 3> hdf5{};
  H5get_libversion(&hdf5[0], &hdf5[1], &hdf5[2]);
  std::map<std::string, std::string> versions = {
      {"magnet", MAGNET_VERSION},
      {"LibTorch", TORCH_VERSION},
      {"MPI", std::string(mpi.data(), std::strcspn(mpi.data(), ",\n"))},
      {"HDF5", fmt::format("{}.{}.{}", hdf5[0], hdf5[1], hdf5[2])}};
  if (!built_with_cuda()) return versions;

  for (const auto& [part, function] : {std::pair("CUDA", "cudaRuntimeGetVersion"),
                                       std::pair("CUDA driver", "cudaDriverGetVersion")}) {
    const int code = loaded_version(function);
    if (code > 0) versions[part] = fmt::format("{}.{}", code / 1000, code % 1000 / 10);
  }
  if (const int code = loaded_version("ncclGetVersion"); code > 0) {
    versions["NCCL"] = fmt::format("{}.{}.{}", code / 10000, code / 100 % 100, code % 100);
  }
  return versions;
}

// Threads and GPU are chosen as Runtime does it, which cannot be asked: it throws where the doctor
// has most to say.
RankFacts own_facts(World& world, const RuntimeOptions& options) {
  utsname machine{};
  ::uname(&machine);
  const int share = cores_for_this_rank(world.communicator());
  RankFacts facts;
  facts.host = machine.nodename;
  facts.local_rank = world.local_rank();
  facts.cores = own_cores();
  facts.job_cores = count_job_cores();
  facts.threads = options.threads > 0
                      ? static_cast<int>(options.threads)
                      : std::max(1, number_in_environment("OMP_NUM_THREADS").value_or(share));
  facts.cuda_build = built_with_cuda();
  facts.job_gpus = count_job_gpus();
  facts.visible_gpus = visible_gpus();
  const GpuChoice choice = choose_gpu(world.communicator());
  facts.gpu_index = choice.index;
  facts.gpu_name = choice.gpu.name;
  facts.gpu_identity = choice.gpu.identity;
  facts.gpu_has_bf16 = choice.gpu.has_bf16;
  facts.versions = find_versions();
  return facts;
}

}  // namespace

Launch take_launch_from_environment() {
  Launch launch;
  // The innermost launcher comes first: within Slurm, mpirun starts its helpers with srun.
  for (const auto& [tasks, task] :
       {std::pair("OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK"),
        std::pair("PMI_SIZE", "PMI_RANK"), std::pair("SLURM_STEP_NUM_TASKS", "SLURM_PROCID")}) {
    if (const std::optional<int> count = number_in_environment(tasks)) {
      launch = {*count, number_in_environment(task).value_or(0)};
      break;
    }
  }
  ::unsetenv("SLURM_STEP_NUM_TASKS");
  return launch;
}

JobFacts survey(World& world, const RuntimeOptions& options, const Launch& launch) {
  JobFacts job{.options = options, .launched_tasks = launch.tasks, .ranks = {}, .exchange = {}};
  job.under_slurm = in_slurm_job();
  const std::string own = nlohmann::json(own_facts(world, options)).dump();
  for (const std::string& text : all_gather_text(world.communicator(), own)) {
    job.ranks.push_back(nlohmann::json::parse(text));
  }
  return job;
}

}  // namespace magnet::doctor

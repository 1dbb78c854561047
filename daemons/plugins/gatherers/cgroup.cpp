// Tasks from /proc, and a job's memory from its cgroup, which counts each page once however many processes have it.
#include "daemons/plugins/boundary.hpp"
#include "daemons/plugins/gatherers/kernel_files.hpp"
#include "daemons/plugins/gatherers/processes.hpp"

namespace berth::plugins {
namespace {

// Not memory.current or memory.peak, which have the cache of every file that the job has touched.
void readTask(const char* root, const berth_task* task, berth_usage* usage) {
  if (task->cgroup == nullptr) {
    readProcesses(root, task, usage);
  } else if (const fs::path file = fs::path(task->cgroup) / "memory.stat"; fs::exists(file)) {
    const std::string text = readFile(file);
    const auto bytes = [&](std::string_view word) { return numberAt(lineAfter(text, word).value_or(""), 0); };
    // Shared memory that is mapped is in both.
    usage->resident_bytes = bytes("anon") + std::max(bytes("file_mapped"), bytes("shmem"));
  }
}

}  // namespace
}  // namespace berth::plugins

const struct berth_plugin berth_plugin = {.api = BERTH_API_CURRENT,
                                          .read_task = berth::plugins::exported<berth::plugins::readTask>};

// Hands the records of ended jobs to a jobcomp plugin. docs/accounting.md lists their keys.
#include <sys/wait.h>
#include <unistd.h>

#include <nlohmann/json.hpp>

#include "common/error.hpp"
#include "common/text.hpp"
#include "daemons/plugins/runner/library.hpp"
#include "daemons/plugins/runner/roles.hpp"
#include "daemons/wire/calls.hpp"
#include "daemons/wire/frames.hpp"
#include "daemons/wire/plugin_messages.hpp"
#include "daemons/wire/sockets.hpp"

namespace berth::plugins {
namespace {

using Json = nlohmann::ordered_json;

double millionths(uint64_t count) { return static_cast<double>(count) / 1e6; }

void addUsage(Json& record, const Consumption& used) {
  if (used.tasks.count > 0) {
    record.update({{"user_cpu_seconds", millionths(used.userTime)},
                   {"system_cpu_seconds", millionths(used.systemTime)},
                   {"max_rss_bytes", used.tasks.resident.extreme},
                   {"peak_memory_bytes", used.peakMemory.extreme},
                   {"read_bytes", used.tasks.read.sum},
                   {"written_bytes", used.tasks.written.sum}});
  }
  const NodeFigures& nodes = used.nodes;
  if (nodes.energy) {
    record["energy_joules"] = millionths(*nodes.energy);
  }
  for (const auto& [key, bytes] : {std::pair("network_in_bytes", nodes.networkIn),
                                   {"network_out_bytes", nodes.networkOut},
                                   {"filesystem_read_bytes", nodes.filesystemRead},
                                   {"filesystem_written_bytes", nodes.filesystemWritten}}) {
    if (bytes) {
      record[key] = *bytes;
    }
  }
  if (nodes.isShared) {
    record["shared_node"] = true;
  }
  if (!used.gap.empty()) {
    record["usage_gap"] = used.gap;
  }
}

void addRun(Json& record, const Job& job, const Run& run) {
  uint64_t memory = 0;
  uint64_t gpus = 0;
  for (const Share& share : run.shares) {
    memory += share.resources.memory << 20;
    gpus += share.resources.gpus().size();
  }
  record.update({{"start", run.start},
                 {"elapsed_seconds", job.elapsed(job.ended)},
                 {"exit_code", WIFSIGNALED(run.status) ? 0 : WEXITSTATUS(run.status)},
                 {"signal", WTERMSIG(run.status)},
                 {"requeued", run.willRequeue},
                 {"nodes", nodeListOf(run.shares)},
                 {"node_count", run.shares.size()},
                 {"cpus", run.cpus()},
                 {"gpus", gpus},
                 {"memory_bytes", memory},
                 {"steps", run.stepsStarted}});
  if (run.used) {
    addUsage(record, *run.used);
  }
}

std::string jsonOf(const Job& job, const std::string& cluster) {
  const Request& request = *job.request;
  const Details details = job.details.open();
  Json record = {{"format", 1},
                 {"cluster", cluster},
                 {"job_id", job.id},
                 {"restarts", job.restarts},
                 {"label", job.label()},
                 {"name", job.name},
                 {"user", request.user.name},
                 {"uid", request.user.uid},
                 {"gid", request.user.gid},
                 {"account", request.account},
                 {"qos", request.qosName()},
                 {"partition", job.run ? job.run->partition : request.partitions},
                 {"wckey", details.wckey},
                 {"work_dir", details.workFolder},
                 {"state", nameOf(job.state)},
                 {"time_limit_seconds", request.timeLimit},
                 {"submit", job.submitted},
                 {"end", job.ended}};
  if (job.run) {
    addRun(record, job, *job.run);
  }
  return record.dump(-1, ' ', false, Json::error_handler_t::replace);
}

void write(const Completions& batch) {
  Words records;
  for (const Packed<Job>& job : batch.jobs) {
    records.push_back(jsonOf(job.open(), batch.cluster));
  }
  std::vector<const char*> texts(records.size());
  std::ranges::transform(records, texts.begin(), [](const std::string& record) { return record.c_str(); });
  require(load(batch.plugin).write_jobs(batch.location.c_str(), texts.data(), texts.size()));
}

}  // namespace

void writeCompletions() {
  setBlocking(STDIN_FILENO, true);
  const File controller = File::adopt(STDIN_FILENO, "the controller");
  FrameReader reader(kReplyLimit);
  while (const std::optional<std::string_view> bytes = readFrame(controller, reader)) {
    std::string problem;
    try {
      write(decode<Completions>(*bytes));
    } catch (const Error& error) {
      problem = error.what();
    }
    controller.write(framed(problem));
  }
}

}  // namespace berth::plugins

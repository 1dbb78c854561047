// berth-pmix: the PMIx server for one step on one node. It talks to berth-step on standard input.
#include <pmix.h>
#include <pmix_server.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <deque>
#include <mutex>

#include "common/error.hpp"
#include "common/text.hpp"
#include "daemons/model/host_list.hpp"
#include "daemons/wire/frames.hpp"
#include "daemons/wire/streams.hpp"

namespace berth::step {
namespace {

// The library calls from its own thread.
struct Shared {
  File channel = File::adopt(STDIN_FILENO, "berth-step");
  std::mutex mutex;  // also for encoding and decoding
  size_t taskCount = 0;
  std::deque<std::pair<pmix_modex_cbfunc_t, void*>> fences;

  void send(const StreamMessage& message) const { channel.write(framed(encode(message))); }
};

Shared& shared() {
  static Shared& instance = *new Shared();  // the library's thread outlasts main
  return instance;
}

void check(pmix_status_t status, const char* action) {
  if (status != PMIX_SUCCESS && status != PMIX_OPERATION_SUCCEEDED) {
    throw Error("PMIx cannot {}: {}", action, PMIx_Error_string(status));
  }
}

pmix_info_t fact(const char* key, const void* value, pmix_data_type_t type) {
  pmix_info_t info{};
  PMIX_INFO_LOAD(&info, key, value, type);  // PMIx 3 has no function for it
  return info;
}

pmix_info_t fact(const char* key, const std::string& text) { return fact(key, text.c_str(), PMIX_STRING); }

pmix_info_t fact(const char* key, size_t number, pmix_data_type_t type = PMIX_UINT32) {
  const auto wide = static_cast<uint32_t>(number);
  const auto narrow = static_cast<uint16_t>(number);
  return fact(key, type == PMIX_UINT16 ? static_cast<const void*>(&narrow) : &wide, type);
}

pmix_status_t onFence(const pmix_proc_t* members, size_t count, const pmix_info_t*, size_t, char* data, size_t size,
                      pmix_modex_cbfunc_t done, void* context) {
  if (count < shared().taskCount && members->rank != PMIX_RANK_WILDCARD) {
    return PMIX_ERR_NOT_SUPPORTED;
  }
  const std::scoped_lock lock(shared().mutex);
  shared().fences.emplace_back(done, context);
  shared().send(Fence{size == 0 ? "" : std::string(data, size)});
  return PMIX_SUCCESS;
}

pmix_status_t onAbort(const pmix_proc_t* caller, void*, int status, const char* message, pmix_proc_t*, size_t,
                      pmix_op_cbfunc_t, void*) {
  const std::scoped_lock lock(shared().mutex);
  shared().send(Abort{status, fmt::format("task {} aborted the step. {}", caller->rank, orEmpty(message))});
  return PMIX_SUCCESS;  // with no answer ever, so that the task's exit cannot overtake the notice
}

std::vector<pmix_info_t> describeStep(const StepBrief& brief, const TaskSetup& setup, const std::string& name,
                                      const std::string& folder) {
  const Words nodes = expandHosts(setup.nodeList);
  std::vector<Words> ranks(nodes.size());
  std::vector<pmix_info_t> facts;
  for (size_t task = 0; task < setup.nodeOfTask.size(); ++task) {
    const uint32_t node = setup.nodeOfTask[task];
    const size_t local = ranks.at(node).size();
    std::vector<pmix_info_t> own = {fact(PMIX_RANK, task, PMIX_PROC_RANK),
                                    fact(PMIX_GLOBAL_RANK, task, PMIX_PROC_RANK),
                                    fact(PMIX_APP_RANK, task, PMIX_PROC_RANK),
                                    fact(PMIX_APPNUM, size_t{0}),
                                    fact(PMIX_LOCAL_RANK, local, PMIX_UINT16),
                                    fact(PMIX_NODE_RANK, local, PMIX_UINT16),
                                    fact(PMIX_NODEID, node),
                                    fact(PMIX_HOSTNAME, nodes[node])};
    const pmix_data_array_t array{PMIX_INFO, own.size(), own.data()};
    facts.push_back(fact(PMIX_PROC_DATA, &array, PMIX_DATA_ARRAY));
    ranks[node].push_back(std::to_string(task));
  }
  Words lists(ranks.size());
  std::ranges::transform(ranks, lists.begin(), [](const Words& each) { return join(each, ","); });
  char* nodeMap = nullptr;
  char* taskMap = nullptr;
  check(PMIx_generate_regex(join(nodes, ",").c_str(), &nodeMap), "list the nodes");
  check(PMIx_generate_ppn(join(lists, ";").c_str(), &taskMap), "list the tasks");
  const Words& here = ranks.at(brief.step.nodeIndex);
  const size_t size = setup.nodeOfTask.size();
  const bool yes = true;
  facts.insert(
      facts.begin(),
      {fact(PMIX_JOBID, name), fact(PMIX_UNIV_SIZE, size), fact(PMIX_JOB_SIZE, size), fact(PMIX_MAX_PROCS, size),
       fact(PMIX_NUM_NODES, nodes.size()), fact(PMIX_NODE_MAP, nodeMap, PMIX_REGEX),
       fact(PMIX_PROC_MAP, taskMap, PMIX_REGEX), fact(PMIX_LOCAL_SIZE, here.size()), fact(PMIX_NODE_SIZE, here.size()),
       fact(PMIX_LOCAL_PEERS, lists[brief.step.nodeIndex]), fact(PMIX_LOCALLDR, std::stoul(here.at(0)), PMIX_PROC_RANK),
       fact(PMIX_TMPDIR, folder), fact(PMIX_NSDIR, folder), fact(PMIX_TDIR_RMCLEAN, &yes, PMIX_BOOL)});
  return facts;
}

// What this allocates lasts as long as the program does.
TaskEnvironments startServer(const StepBrief& brief, const TaskSetup& setup, const std::string& folder) {
  static pmix_server_module_t module{.abort = onAbort, .fence_nb = onFence};
  shared().taskCount = setup.nodeOfTask.size();
  std::vector<pmix_info_t> options = {fact(PMIX_SERVER_TMPDIR, folder), fact(PMIX_SYSTEM_TMPDIR, folder),
                                      fact(PMIX_HOSTNAME, brief.setup.node)};
  check(PMIx_server_init(&module, options.data(), options.size()), "start its server");

  pmix_proc_t task{};
  const std::string name = fmt::format("berth.{}.{}", brief.launch.job.id, brief.step.id);
  name.copy(task.nspace, sizeof task.nspace - 1);
  std::vector<pmix_info_t> facts = describeStep(brief, setup, name, folder);
  check(PMIx_server_register_nspace(task.nspace,
                                    static_cast<int>(std::ranges::count(setup.nodeOfTask, brief.step.nodeIndex)),
                                    facts.data(), facts.size(), nullptr, nullptr),
        "register the step");
  TaskEnvironments environments;
  for (; task.rank < setup.nodeOfTask.size(); ++task.rank) {
    if (setup.nodeOfTask[task.rank] == brief.step.nodeIndex) {
      char** variables = nullptr;
      check(PMIx_server_register_client(&task, ::getuid(), ::getgid(), nullptr, nullptr, nullptr), "register a task");
      check(PMIx_server_setup_fork(&task, &variables), "prepare a task");
      std::string& packed = environments.packed.emplace_back();
      for (; variables != nullptr && *variables != nullptr; ++variables) {
        packed.append(*variables).push_back('\0');
      }
    }
  }
  return environments;
}

void serve(const std::string& folder) {
  FrameReader reader(kReplyLimit);
  const auto next = [&] {
    const std::string_view bytes = readFrame(shared().channel, reader).value_or("");
    const std::scoped_lock lock(shared().mutex);
    return decode<StreamMessage>(bytes);
  };
  const auto brief = std::get<StepBrief>(next());
  const auto setup = std::get<TaskSetup>(next());
  shared().send(startServer(brief, setup, folder));
  for (StreamMessage message = next(); std::holds_alternative<Fence>(message); message = next()) {
    const std::scoped_lock lock(shared().mutex);
    auto* bytes = new std::string(std::move(std::get<Fence>(message).bytes));
    const auto [done, context] = shared().fences.at(0);
    shared().fences.pop_front();
    done(
        PMIX_SUCCESS, bytes->data(), bytes->size(), context, [](void* held) { delete static_cast<std::string*>(held); },
        bytes);
  }
}

}  // namespace
}  // namespace berth::step

int main(int count, char** words) {
  if (count != 2 || words[1][0] != '/') {
    std::fputs("berth-pmix: only berth-step starts this program\n", stderr);
    return 1;
  }
  // Signals for the step are not for its server.
  sigset_t all;
  sigfillset(&all);
  ::pthread_sigmask(SIG_SETMASK, &all, nullptr);
  try {
    try {
      berth::step::serve(words[1]);
    } catch (const berth::Error& error) {
      berth::step::shared().send(berth::Abort{1, error.what()});
    }
  } catch (const std::exception& error) {
    std::fprintf(stderr, "berth-pmix: %s\n", error.what());
  }
  std::_Exit(0);
}

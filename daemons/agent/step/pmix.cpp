// libpmix has threads and takes long to load, so it runs in a program of its own, berth-pmix.
#include <unistd.h>

#include "common/error.hpp"
#include "common/temporary_folder.hpp"
#include "daemons/agent/step/mpi.hpp"
#include "daemons/agent/step/node_environment.hpp"
#include "daemons/host/places.hpp"
#include "daemons/wire/connection.hpp"
#include "daemons/wire/sockets.hpp"

namespace berth::step {
namespace {

class Pmix : public Mpi {
 public:
  Pmix(const StepBrief& brief, const TaskSetup& setup, Send send)
      : folder_(sharedMemoryStem(attemptMark(brief.setup, brief.launch.job.attempt()))) {
    auto [ours, theirs] = socketPair();
    setBlocking(ours.descriptor(), true);
    setBlocking(theirs.descriptor(), true);
    Environment environment = unpackEnvironment(setup.context.environment);
    std::erase_if(environment, [](const auto& entry) { return !entry.first.starts_with("PMIX_MCA_"); });
    environment.insert(userEnvironment().begin(), userEnvironment().end());
    spawn({.descriptors = {theirs.descriptor(), -1, -1, -1},
           .arguments = {siblingProgram("berth-pmix"), folder_.path()},
           .environment = environment});
    theirs.close();
    ours.write(framed(encode(StreamMessage(brief))) + framed(encode(StreamMessage(setup))));
    FrameReader reader(kReplyLimit);
    const std::optional<std::string_view> bytes = readFrame(ours, reader);
    const StreamMessage first = bytes ? decode<StreamMessage>(*bytes) : Abort{1, "berth-pmix did not start"};
    if (const auto* abort = std::get_if<Abort>(&first)) {
      throw Error("{}", abort->message);
    }
    environments_ = std::get<TaskEnvironments>(first).packed;
    server_ = std::make_unique<Connection>(std::move(ours), kReplyLimit,
                                           Connection::Handlers{[send = std::move(send)](std::string_view message) {
                                                                  send(decode<StreamMessage>(message));
                                                                },
                                                                [](const std::string&) {}});
  }

  File connect(size_t local, uint32_t, ChildPlan& plan) override {
    for (const auto& [name, value] : unpackEnvironment(environments_.at(local))) {
      plan.environment[name] = value;
    }
    // Open MPI names these files by host and local rank, which two nodes on one host would both have.
    plan.environment.emplace("OMPI_MCA_btl_vader_backing_directory", folder_.path());
    return {};
  }

  void onFence(const Fence& all) override { server_->send(encode(StreamMessage(all))); }

 private:
  // For the server's sockets and shared memory, and for the MPI library's.
  TemporaryFolder folder_;
  Words environments_;
  std::unique_ptr<Connection> server_;
};

}  // namespace

std::unique_ptr<Mpi> startPmix(const StepBrief& brief, const TaskSetup& setup, Send send) {
  return std::make_unique<Pmix>(brief, setup, std::move(send));
}

}  // namespace berth::step

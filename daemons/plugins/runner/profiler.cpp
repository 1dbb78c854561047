// Writes one job's profiles on one node. No signal or limit of the job's reaches this process, so it closes its files
// however the job ends.
#include <fcntl.h>
#include <grp.h>
#include <sys/stat.h>
#include <unistd.h>

#include <chrono>

#include <csignal>
#include "common/error.hpp"
#include "daemons/plugins/runner/library.hpp"
#include "daemons/plugins/runner/roles.hpp"
#include "daemons/plugins/runner/step_profile.hpp"
#include "daemons/wire/calls.hpp"
#include "daemons/wire/connection.hpp"

namespace berth::plugins {
namespace {

// Writing costs far more than sampling. This is what the loss of the node would take with it.
constexpr double kWriteInterval = 15;

// Only the folder is made as root. Returns its path.
fs::path becomeUserWithFolder(const ProfilerSetup& setup) {
  const User& user = setup.user;
  const fs::path folder = fs::path(setup.folder) / user.name;
  ::umask(077);
  if (::geteuid() != user.uid) {
    if (setup.makesUserFolder && ::mkdir(folder.c_str(), 0700) == 0 &&
        ::fchown(File(folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW).descriptor(), user.uid, user.gid) != 0) {
      throw systemError("hand over", folder.native());
    }
    if (::setgroups(setup.groups.size(), setup.groups.data()) != 0 || ::setgid(user.gid) != 0 ||
        ::setuid(user.uid) != 0) {
      throw systemError("become", user.name);
    }
  }
  std::error_code problem;
  fs::create_directories(folder, problem);
  struct stat status{};
  if (problem || ::lstat(folder.c_str(), &status) != 0 || status.st_uid != user.uid) {
    throw Error("{} {}; an admin has to make it for {}", folder.native(),
                problem ? "cannot be made: " + problem.message() : "is another user's", user.name);
  }
  return folder;
}

class Profiler {
 private:
  struct Open {
    StepProfile profile;
    void* handle = nullptr;
  };

  // A failure ends only the step's profile that it happens in.
  void tell(const std::function<void()>& work) {
    try {
      work();
    } catch (const Error& error) {
      keeper_.send(error.what());
    }
  }

  void onMessage(std::string_view bytes) {
    if (setup_.plugin.empty()) {
      setup_ = decode<ProfilerSetup>(bytes);
      folder_ = becomeUserWithFolder(setup_);
      plugin_ = &load(setup_.plugin);
    } else if (plugin_ != nullptr) {
      onEvent(decode<ProfileEvent>(bytes));
    }
  }

  void onEvent(const ProfileEvent& event) {
    const auto step = steps_.find(event.step);
    if (const auto* start = std::get_if<ProfileStart>(&event.body)) {
      open(event.step, event.microseconds, *start);
    } else if (step == steps_.end()) {
      return;
    } else if (const auto* task = std::get_if<TaskSample>(&event.body)) {
      step->second.profile.add(event.microseconds, *task);
    } else if (const auto* node = std::get_if<NodeSample>(&event.body)) {
      step->second.profile.add(event.microseconds, *node);
    } else {
      close(step->second);
      steps_.erase(step);
    }
    if (!writing_.isSet()) {
      writing_.set(kWriteInterval);
    }
  }

  void open(uint32_t step, uint64_t time, const ProfileStart& start) {
    const double epoch = std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count() -
                         (loop::now() - (static_cast<double>(time) / 1e6));
    const std::string name = nameOfStep(step);
    const berth_profile profile{folder_.c_str(),
                                setup_.attempt.job,
                                setup_.submitted,
                                setup_.attempt.restarts,
                                name.c_str(),
                                setup_.node.c_str(),
                                start.nodeIndex,
                                static_cast<uint32_t>(start.tasks),
                                static_cast<uint32_t>(start.cpusPerTask),
                                static_cast<int64_t>(epoch)};
    void* handle = nullptr;
    require(plugin_->open_profile(&profile, &handle));
    steps_.emplace(step, Open{{time, epoch}, handle});
  }

  void write(Open& step) {
    if (const std::vector<berth_rows> tables = step.profile.pending(); !tables.empty()) {
      tell([&] { require(plugin_->write_profile(step.handle, tables.data(), tables.size())); });
      step.profile.dropPending();
    }
  }

  void close(Open& step) {
    write(step);
    tell([&] { require(plugin_->close_profile(step.handle)); });
  }

  // The last message of each side is empty.
  void finish() {
    keeper_.send("");
    keeper_.closeOnceSent("");
  }

  void onKeeperGone() {
    for (auto& [id, step] : steps_) {
      close(step);
    }
    loop::stop();
  }

  ProfilerSetup setup_;
  fs::path folder_;
  const struct berth_plugin* plugin_ = nullptr;
  std::map<uint32_t, Open> steps_;
  loop::Timer writing_{[this] {
    for (auto& [id, step] : steps_) {
      write(step);
    }
  }};
  Connection keeper_{File::adopt(STDIN_FILENO, "the keeper"),
                     kCallLimit,
                     {[this](std::string_view bytes) { bytes.empty() ? finish() : tell([&] { onMessage(bytes); }); },
                      [this](const std::string&) { onKeeperGone(); }}};
};

}  // namespace

void profile() {
  std::signal(SIGXFSZ, SIG_IGN);
  const Profiler profiler;
  loop::run();
}

}  // namespace berth::plugins

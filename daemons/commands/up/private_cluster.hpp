#pragma once

#include <sys/types.h>

#include "common/temporary_folder.hpp"
#include "daemons/commands/up/private_config.hpp"
#include "daemons/host/flags.hpp"

namespace berth::commands {

// The folder and the daemons of `berth up`. Destroying it kills all that this process has started.
class PrivateCluster {
 public:
  // With no folder, it makes one that goes with it.
  PrivateCluster(const fs::path& folder, const PrivateOptions& options);
  PrivateCluster(const PrivateCluster&) = delete;
  PrivateCluster& operator=(const PrivateCluster&) = delete;
  ~PrivateCluster();

  // Returns once every node can take jobs.
  void start();

  // Starts a daemon again, unless it was asked to stop.
  void onChild(pid_t child, int status);
  [[nodiscard]] bool isRunning() const { return !daemons_.empty(); }

  [[nodiscard]] const Environment& environment() const { return environment_; }
  [[nodiscard]] const fs::path& folder() const { return folder_; }
  [[nodiscard]] const Words& nodes() const { return nodes_; }

 private:
  void launch(const Arguments& arguments);
  [[nodiscard]] Arguments agentCommand(const std::string& node) const;
  void enrolNodes(const std::string& invitation) const;
  void requireAlive() const;
  void stop();

  std::optional<TemporaryFolder> temporary_;
  fs::path folder_;
  File lock_;
  File port_;  // held, so that a controller that starts again finds it free
  File errors_;
  Environment environment_;
  Words nodes_;
  std::map<pid_t, Arguments> daemons_;
};

}  // namespace berth::commands

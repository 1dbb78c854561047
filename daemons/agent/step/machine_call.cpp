#include "daemons/agent/step/machine_call.hpp"

#include <csignal>

#include "common/error.hpp"
#include "common/text.hpp"
#include "daemons/agent/step/child.hpp"
#include "daemons/host/process_tree.hpp"
#include "daemons/model/wait_status.hpp"

namespace berth::step {

MachineCall::MachineCall(const char* role, const MachineTask& task) {
  const File input = File::inMemory();
  input.write(encode(task));
  input.rewind();
  process_ = spawn({.descriptors = {input.descriptor(), output_.descriptor(), errors_.descriptor(), -1},
                    .folder = fs::current_path(),
                    .arguments = {task.access.runner, role},
                    .environment = userEnvironment()});
}

void MachineCall::kill() const {
  ::kill(process_, SIGKILL);
  ::kill(-process_, SIGKILL);
}

std::string MachineCall::output() const { return capturedText(output_); }

std::string MachineCall::problem(int status) const {
  const Words lines = split(capturedText(errors_), '\n');
  const std::string last =
      lines.empty() ? "" : printable(replaceAll(lines.back(), "berth-plugins: ", "").substr(0, 300));
  if (status == SIGKILL) {
    return last.empty() ? "it took too long" : "it took too long; " + last;
  }
  return last.empty() ? "its plugin has failed: " + describeStatus(status) : last;
}

Inventory MachineCall::inventory(int status) const {
  try {
    return status == 0 ? decode<Inventory>(output()) : Inventory{.problem = problem(status)};
  } catch (const Error& error) {
    return {.problem = error.what()};
  }
}

}  // namespace berth::step

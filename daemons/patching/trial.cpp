#include "daemons/patching/trial.hpp"

#include <array>

#include "common/install_tree.hpp"

namespace berth::patching {

// The reading end of its input stays open here too, so a write to it cannot fail.
Trial::Trial(const Command& command) : process_(command, {&input_.first, &output_.second, &errors_}) {
  output_.second.close();
  std::array<char, 4096> buffer{};
  std::string text;
  for (std::string_view more; !isOpen_ && !(more = output_.first.read(buffer)).empty();) {
    text += more;
    isOpen_ = text.ends_with(kOnTrialLine);
  }
}

Outcome Trial::finish(bool keeps) {
  if (keeps) {
    input_.second.write(kKeepLine);
  }
  input_.second.close();
  output_.first.close();
  isOpen_ = false;
  const int status = process_.wait();
  return {status, "", capturedText(errors_)};
}

}  // namespace berth::patching

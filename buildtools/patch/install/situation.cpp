#include <algorithm>
#include <ctime>

#include "buildtools/patch/format/paths.hpp"
#include "buildtools/patch/install/plan.hpp"
#include "buildtools/patch/tree/accounts.hpp"
#include "common/interrupt.hpp"
#include "common/parallel.hpp"
#include "common/status_line.hpp"

namespace berth::patch {

Situation::Situation(const Tree& tree)
    : tree_(tree),
      history_(History::load(tree)),
      product_(tree.product()),
      installed_(history_.installed(product_.version)),
      firstAssumed_(history_.nextNumber()) {}

Situation Situation::onRecord(const Tree& tree) {
  Situation situation(tree);
  if (!situation.history_.events.empty()) {
    situation.product_.version = situation.history_.events.back().versionAfter;
    situation.installed_ = situation.history_.installed(situation.product_.version);
  }
  return situation;
}

const std::string& Situation::productName() const {
  return product_.name.empty() && !installed_.empty() ? installed_.back().product : product_.name;
}

const Transaction& Situation::transactionOf(const Event& patch) const {
  const auto found = transactions_.find(patch.number);
  return found != transactions_.end() ? found->second
                                      : transactions_[patch.number] = Transaction::load(tree_, patch.number);
}

const Event* Situation::lastToChange(const std::string& path) const {
  const auto found = std::ranges::find_if(installed_.rbegin(), installed_.rend(), [&](const Event& patch) {
    const Step* step = transactionOf(patch).find(path);
    return step != nullptr && !step->isSettings;
  });
  return found == installed_.rend() ? nullptr : &*found;
}

const Event* Situation::ownerOf(const std::string& path) const {
  const Event* patch = lastToChange(path);
  const Step* step = patch != nullptr ? transactionOf(*patch).find(path) : nullptr;
  return step != nullptr && (step->before.content.isFileOrLink() || step->after.content.isFileOrLink()) ? patch
                                                                                                        : nullptr;
}

void Situation::prefetch(const std::vector<std::string>& paths) {
  std::vector<State> found(paths.size());
  Activity activity("Checking files", paths.size());
  forEachInParallel(paths.size(), tree_.disk().threads(), [&](size_t i) {
    throwIfInterrupted();
    activity.advance();
    found[i] = tree_.disk().state(paths[i]);
  });
  for (size_t i = 0; i < paths.size(); ++i) {
    states_.try_emplace(paths[i], std::move(found[i]));
  }
}

const State& Situation::state(const std::string& path) const {
  const auto found = states_.find(path);
  return found != states_.end() ? found->second : states_[path] = tree_.disk().state(path);
}

std::string Situation::read(const std::string& path) const {
  const auto found = assumedText_.find(path);
  if (found != assumedText_.end()) {
    return found->second;
  }
  return tree_.disk().status(path).kind == Kind::kFile ? tree_.disk().read(path) : "";
}

std::vector<std::string> Situation::list(const std::string& folder) const {
  std::vector<std::string> paths;
  if (tree_.disk().status(folder).kind == Kind::kFolder) {
    for (const std::string& name : tree_.disk().list(folder)) {
      if (state(pathIn(folder, name)).content.exists()) {
        paths.push_back(pathIn(folder, name));
      }
    }
  }
  return paths;
}

Event Situation::newEvent(Event::Action action, const Fix& fix) const {
  return {.number = history_.nextNumber(),
          .action = action,
          .fix = fix,
          .product = product_.name,
          .versionBefore = product_.version,
          .versionAfter = product_.version,
          .time = std::time(nullptr),
          .user = caller()};
}

void Situation::assume(const Plan& plan) {
  if (!plan.needless.empty()) {
    return;
  }
  history_.events.push_back(plan.event);
  product_.version = plan.event.versionAfter;
  installed_ = history_.installed(product_.version);
  transactions_[plan.event.number] = plan.transaction;
  for (const Step& step : plan.transaction.steps) {
    states_[step.path] = step.after;
    if (const auto supply = plan.supplies.find(step.path); step.isSettings && supply != plan.supplies.end()) {
      const std::string& backup = supply->second.linkTo;
      assumedText_[step.path] = backup.empty() ? supply->second.bytes : read(backup);
    }
  }
}

}  // namespace berth::patch

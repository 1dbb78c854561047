#include "daemons/model/dependency.hpp"

#include <algorithm>
#include <array>

#include "common/error.hpp"
#include "common/text.hpp"

namespace berth {
namespace {

constexpr std::array<std::string_view, 6> kKinds = {"afterany", "afterok",   "afternotok",
                                                    "after",    "aftercorr", "singleton"};

void addConditions(Dependency& dependency, Condition::Kind kind, std::string_view target) {
  const size_t plus = kind == Condition::Kind::kAfterStart ? target.find('+') : std::string_view::npos;
  const Selector selector = Selector::parse(target.substr(0, plus));
  Condition condition{kind, selector.id};
  condition.delay = plus == std::string_view::npos ? 0 : 60 * parseCount(target.substr(plus + 1));
  if (selector.step ||
      dependency.conditions.size() + std::max<uint64_t>(selector.tasks.size(), 1) > Dependency::kLimit) {
    throw Error("Job dependency problem: a job can wait for up to {} jobs or tasks, and for no step",
                Dependency::kLimit);
  }
  if (selector.tasks.empty()) {
    dependency.conditions.push_back(condition);
  }
  for (const uint32_t task : selector.tasks.list()) {
    condition.task = task;
    dependency.conditions.push_back(condition);
  }
}

}  // namespace

Dependency Dependency::parse(std::string_view text) {
  Dependency dependency{.needsOnlyOne = text.contains('?')};
  if (dependency.needsOnlyOne && text.contains(',')) {
    throw Error("Job dependency problem: use either , (all of them) or ? (any of them)");
  }
  // A bare id goes with the kind before it.
  Condition::Kind kind = Condition::Kind::kAfterAny;
  for (const std::string& item :
       split(replaceAll(toLower(text == "0" ? "" : text), "(unfulfilled)", ""), dependency.needsOnlyOne ? '?' : ',')) {
    std::vector<std::string> parts = splitFields(item, ':');
    if (item == kKinds.back()) {
      dependency.conditions.push_back({Condition::Kind::kSingleton});
      continue;
    }
    if (const auto* named = std::find(kKinds.begin(), kKinds.end() - 1, parts[0]);
        named != kKinds.end() - 1 && parts.size() > 1) {
      kind = static_cast<Condition::Kind>(named - kKinds.begin());
      parts.erase(parts.begin());
    } else if (!isNumber(item.substr(0, 1))) {
      throw Error(
          "Job dependency problem: '{:.80}' is not singleton, or one of after, afterany, afterok, afternotok and "
          "aftercorr with :JOB",
          printable(item));
    }
    for (const std::string& target : parts) {
      addConditions(dependency, kind, target);
    }
  }
  return dependency;
}

std::string Dependency::text() const {
  std::vector<std::string> items;
  for (const Condition& condition : conditions) {
    std::string& item = items.emplace_back(kKinds.at(static_cast<size_t>(condition.kind)));
    item += condition.job == 0 ? "" : fmt::format(":{}", condition.job);
    item += condition.task ? fmt::format("_{}", *condition.task) : "";
    item += condition.delay == 0 ? "" : fmt::format("+{}", condition.delay / 60);
    item += condition.hasFailed ? "(failed)" : "(unfulfilled)";
  }
  return join(items, needsOnlyOne ? "?" : ",");
}

}  // namespace berth

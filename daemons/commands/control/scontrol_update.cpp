#include "daemons/commands/control/scontrol_update.hpp"

#include <algorithm>

#include "common/error.hpp"
#include "common/text.hpp"
#include "daemons/host/users.hpp"
#include "daemons/model/host_list.hpp"
#include "daemons/model/reservation.hpp"

namespace berth::commands {
namespace {

// Each key is taken once. What is left at the end is a mistake.
class Pairs {
 public:
  explicit Pairs(const Words& words) {
    for (const std::string& word : words) {
      auto pair = Assignment::of(word);
      if (!pair.hasEquals || pair.key.empty()) {
        throw Error("Invalid input: '{}' is not Key=Value", printable(word));
      }
      const char change = pair.takeChange();  // as in TimeLimit+=10
      values_[toLower(pair.key)] = change == 0 ? pair.value : change + pair.value;
    }
  }

  std::optional<std::string> take(std::initializer_list<const char*> keys) {
    for (const char* key : keys) {
      if (auto entry = values_.extract(key)) {
        return std::move(entry.mapped());
      }
    }
    return std::nullopt;
  }

  template <typename Target, typename Parse>
  void take(std::initializer_list<const char*> keys, Target& target, Parse parse) {
    if (const std::optional<std::string> value = take(keys)) {
      target = parse(*value);
    }
  }

  [[nodiscard]] size_t left() const { return values_.size(); }

  void requireAllTaken(std::string_view known) const {
    if (!values_.empty()) {
      throw Error("Update of this parameter is not supported: {}; Berth can change {}", values_.begin()->first, known);
    }
  }

 private:
  std::map<std::string, std::string> values_;
};

Shape takeShape(Pairs& pairs) {
  Shape shape;
  if (const std::optional<std::string> range = pairs.take({"numnodes"})) {
    std::tie(shape.minNodes, shape.maxNodes) = parseCountRange(*range);
  }
  pairs.take({"numtasks"}, shape.tasks, parsePositive);
  pairs.take({"cpuspertask"}, shape.cpusPerTask, parsePositive);
  pairs.take({"mincpusnode"}, shape.minCpus, parsePositive);
  pairs.take({"minmemorynode"}, shape.memoryPerNode, parseMemory);
  pairs.take({"minmemorycpu"}, shape.memoryPerCpu, parseMemory);
  return shape;
}

ChangeJobs jobUpdate(const std::string& jobs, Pairs& pairs) {
  ChangeJobs call{Selector::parseList(jobs)};
  JobUpdate& update = call.update;
  update.name = pairs.take({"jobname", "name"});
  update.comment = pairs.take({"comment"});
  update.partitions = pairs.take({"partition"});
  update.account = pairs.take({"account"});
  update.qos = pairs.take({"qos"});
  update.reservation = pairs.take({"reservation", "reservationname"});
  update.licenses = pairs.take({"licenses"});
  pairs.take({"nice"}, update.nice, parseNice);
  pairs.take({"requeue"}, update.mayRequeue, parseYesNo);
  pairs.take({"dependency"}, update.dependency, Dependency::parse);
  pairs.take({"arraytaskthrottle"}, update.throttle,
             [](const std::string& value) { return static_cast<uint32_t>(parseCount(value)); });
  pairs.take({"starttime", "eligibletime"}, update.delay, parseDelay);
  if (const std::optional<std::string> limit = pairs.take({"timelimit"});
      limit && (limit->starts_with('+') || limit->starts_with('-'))) {
    update.timeLimitChange = static_cast<int64_t>(parseDuration(limit->substr(1))) * (limit->starts_with('-') ? -1 : 1);
  } else if (limit) {
    update.timeLimit = parseDuration(*limit);
  }
  const size_t before = pairs.left();
  update.shape = takeShape(pairs);
  update.gres = pairs.take({"gres"});
  update.constraint = pairs.take({"features"});
  update.requiredNodes = pairs.take({"reqnodelist"});
  update.excludedNodes = pairs.take({"excnodelist"});
  if (pairs.left() == before) {
    update.shape.reset();
  }
  pairs.requireAllTaken(
      "JobName, Comment, TimeLimit, Requeue and ArrayTaskThrottle; and for a pending job Partition, Account, QOS, "
      "Reservation, Licenses, Nice, StartTime, "
      "Dependency, NumNodes, NumTasks, CPUsPerTask, MinCPUsNode, MinMemoryNode, MinMemoryCPU, Gres, Features, "
      "ReqNodeList and ExcNodeList");
  return call;
}

ChangeNodes nodeUpdate(const std::string& nodes, Pairs& pairs) {
  using Action = ChangeNodes::Action;
  const std::map<std::string, Action> actions = {{"", Action::kSetReason},     {"DRAIN", Action::kDrain},
                                                 {"DOWN", Action::kDown},      {"RESUME", Action::kResume},
                                                 {"UNDRAIN", Action::kResume}, {"IDLE", Action::kResume}};
  const std::string state = toUpper(pairs.take({"state"}).value_or(""));
  const std::string reason = pairs.take({"reason"}).value_or("");
  pairs.requireAllTaken("a node's State and Reason; the rest is in berth.conf");
  if (!actions.contains(state)) {
    throw Error("Invalid node state specified: Berth has DRAIN, DOWN and RESUME");
  }
  return {expandHosts(nodes), actions.at(state), reason};
}

// What this host calls each of `typed`. One who is to be taken off a list may be gone already.
Words knownNames(const Words& typed, std::string (*lookUp)(const std::string&), bool mayBeGone) {
  Words names;
  for (const std::string& name : typed) {
    try {
      names.push_back(lookUp(name));
    } catch (const Error&) {
      if (!mayBeGone) {
        throw;
      }
      names.push_back(name);
    }
  }
  return names;
}

}  // namespace

void lookUpNames(ChangeReservation& change) {
  const auto asUser = [](const std::string& user) { return userName(parseUser(user)); };
  const auto asGroup = [](const std::string& group) { return groupName(parseGroup(group)); };
  for (std::string& setting : change.settings) {
    Assignment pair = Assignment::of(setting);
    const std::string key = pair.key;
    const bool removes = pair.takeChange() == '-';
    ReservationDraft lists;
    lists.apply(pair.key + "=" + pair.value);
    const Words names = knownNames(lists.users, asUser, removes) + knownNames(lists.groups, asGroup, removes);
    if (!names.empty()) {
      setting = fmt::format("{}={}", key, join(names, ","));
    }
  }
}

std::optional<ChangeReservation> parseReservation(const Words& words) {
  ChangeReservation call{ChangeReservation::Action::kUpdate};
  bool isAboutOne = false;
  bool isNameNext = false;
  for (const std::string& word : words) {
    const auto [name, value, hasEquals] = Assignment::of(word);
    const std::string key = toLower(name);
    if (key.size() >= 3 && std::string_view("reservationname").starts_with(key)) {
      isAboutOne = true;
      isNameNext = !hasEquals;
      call.name = isNameNext ? call.name : value;
    } else if (std::exchange(isNameNext, false) && !hasEquals) {
      call.name = word;
    } else if (key == "jobid" || key == "job") {
      return std::nullopt;
    } else {
      call.settings.push_back(word);
    }
  }
  return isAboutOne ? std::optional(call) : std::nullopt;
}

Call::Body parseUpdate(const Words& words) {
  if (std::optional<ChangeReservation> change = parseReservation(words)) {
    return *std::move(change);
  }
  Pairs pairs(words);
  if (const std::optional<std::string> jobs = pairs.take({"jobid", "job"}); jobs && !jobs->empty()) {
    return jobUpdate(*jobs, pairs);
  }
  if (const std::optional<std::string> nodes = pairs.take({"nodename", "node"}); nodes && !nodes->empty()) {
    return nodeUpdate(*nodes, pairs);
  }
  if (const std::optional<std::string> partition = pairs.take({"partitionname", "partition"})) {
    const std::string state = pairs.take({"state"}).value_or("");
    pairs.requireAllTaken("a partition's State; the rest is in berth.conf");
    return ChangePartition{*partition, parsePartitionState(state)};
  }
  throw Error("No valid entity in update command; give JobId=, NodeName=, PartitionName= or ReservationName=");
}

}  // namespace berth::commands

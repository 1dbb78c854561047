// The one table of a reservation's options, for berth.conf and for scontrol.
#include "daemons/model/option_values.hpp"

namespace berth {
namespace {

using namespace values;
using R = ReservationDraft;

constexpr uint32_t kAllDays = 0b1111111;
constexpr uint32_t kWeekend = 0b1000001;

constexpr auto kFlags =
    std::to_array<std::pair<std::string_view, bool Reservation::*>>({{"maint", &R::isMaintenance},
                                                                     {"magnetic", &R::isMagnetic},
                                                                     {"ignore_jobs", &R::ignoresJobs},
                                                                     {"overlap", &R::mayOverlap}});

Seconds duration(std::string_view value) {
  if (value.find_first_not_of("0:-") == std::string_view::npos) {
    throw Error("it has to be above 0, or UNLIMITED; `scontrol delete` ends a reservation");
  }
  return parseDuration(value);
}

Words names(std::string_view value) {
  if (value.starts_with('-') || value.contains(",-")) {
    throw Error("Berth lists those who may use it, and not those who may not");
  }
  return words(value);
}

uint32_t days(std::string_view value) {
  uint32_t bits = 0;
  for (const std::string& word : split(replaceAll(value, " ", ","), ',')) {
    const auto day = choice<unsigned>(word, {"sun", "mon", "tue", "wed", "thu", "fri", "sat", "all"});
    bits |= day == 7 ? kAllDays : 1U << day;
  }
  return bits;
}

void setFlags(R& draft, std::string_view value) {
  Words flags;
  for (const std::string& word : words(value)) {
    flags.push_back(
        oneOf(word, {"maint", "magnetic", "ignore_jobs", "overlap", "daily", "weekday", "weekend", "weekly"}));
  }
  const auto has = [&](std::string_view flag) { return std::ranges::count(flags, flag) > 0; };
  for (const auto& [name, flag] : kFlags) {
    draft.*flag = draft.*flag || has(name);
  }
  draft.isWeekly = has("weekly");
  const uint32_t bits =
      (has("daily") || has("weekend") ? kWeekend : 0) | (has("daily") || has("weekday") ? kAllDays - kWeekend : 0);
  draft.days = bits != 0 ? bits : draft.days;
}

// Each way to say which nodes replaces the others.
template <auto Member, auto Parse>
void setSize(R& draft, std::string_view value) {
  draft.nodes.clear();
  draft.nodeCount = draft.cpuCount = 0;
  draft.*Member = Parse(value);
}

constexpr auto kOptions = std::to_array<Option<R>>({
    {"StartTime", "Start", "", set<&R::startText, text>,
     "A time, as for --begin, by the controller's clock and zone. A standing one may have only a time of day."},
    {"EndTime", "End", "", set<&R::endText, text>, "The same."},
    {"Duration", "", "", set<&R::duration, duration>, "In place of that. By default, UNLIMITED."},
    {"Days", "", "", set<&R::days, days>, "Makes it a standing one, on such days as MON,TUE, or ALL."},
    {"Flags", "", "", setFlags,
     "DAILY, WEEKDAY, WEEKEND or WEEKLY: the same. MAINT: a maintenance window. MAGNETIC: listed jobs need not name "
     "it. IGNORE_JOBS and OVERLAP: make it although jobs or other reservations are in the way."},
    {"Nodes", "", "", setSize<&R::nodes, text>, "A list of hosts, or ALL."},
    {"NodeCnt", "NodeCount", "", setSize<&R::nodeCount, parsePositive>, "In place of that: so many."},
    {"CoreCnt", "CPUs, TaskCount", "", setSize<&R::cpuCount, parsePositive>, "Or whole nodes with so many CPUs."},
    {"PartitionName", "Partition", "", set<&R::partition, text>, "Where they come from. Alone, all of its nodes."},
    {"Users", "User", "", set<&R::users, names>, "Who may use it. One match in any of these lists is enough."},
    {"Groups", "Group", "", set<&R::groups, names>, "Groups that may."},
    {"Accounts", "Account", "", set<&R::accounts, names>, "Accounts that may."},
    {"QOS", "", "", set<&R::qos, names>, "QOS that may."},
    {"MaxTime", "", "", set<&R::maxTime, parseDuration>, "Any job may, if it overlaps it by no more than this."},
});

}  // namespace

void ReservationDraft::apply(const std::string& setting) {
  const auto [key, value, _] = Assignment::of(setting);
  const bool adds = key.ends_with('+');
  if (!adds && !key.ends_with('-')) {
    assignOption(*this, key, value);
    return;
  }
  R change;
  const Words changeable = {"Users", "Groups", "Accounts", "QOS", "Flags", "Days", "Duration"};
  if (std::ranges::count(changeable, assignOption(change, key.substr(0, key.size() - 1), value)) == 0 ||
      (change.duration > 0 && (duration == kUnlimited || (!adds && change.duration >= duration)))) {
    throw Error("{:.80} cannot be changed so; give its new value, with a plain =", printable(key));
  }
  for (const auto list : {&R::users, &R::groups, &R::accounts, &R::qos}) {
    std::erase_if(this->*list, [&](const std::string& who) { return std::ranges::count(change.*list, who) > 0; });
    if (adds) {
      (this->*list).append_range(change.*list);
    }
  }
  for (const auto& [word, flag] : kFlags) {
    this->*flag = change.*flag ? adds : this->*flag;
  }
  isWeekly = adds && change.isWeekly;
  days = adds ? days | change.days : days & ~change.days;
  duration = adds ? duration + change.duration : duration - change.duration;
}

template <>
std::span<const Option<ReservationDraft>> optionsOf() {
  return kOptions;
}

}  // namespace berth

#include <array>

#include "daemons/commands/program.hpp"
#include "daemons/commands/show/job_query.hpp"
#include "daemons/commands/show/report.hpp"

namespace berth::commands {
namespace {

using S = const ShareView&;

constexpr Usage kUsage{
    "sshare [OPTION]...\n\nUsage is in decayed CPU seconds. Priority is what a job gains or loses by it.",
    "sshare\nsshare -u ann -o User,Percent,Windows"};

template <PartyKind kKind>
std::string nameIf(S share) {
  return share.kind == kKind ? share.name : "";
}

std::string percent(uint64_t millionths) { return fmt::format("{:.3f}", static_cast<double>(millionths) / 1e4); }
std::string fraction(uint64_t millionths) { return fmt::format("{:.6f}", static_cast<double>(millionths) / 1e6); }

std::string target(S share) {
  using Bound = FairShareTarget::Bound;
  return share.target ? percent(*share.target) + (share.bound == Bound::kFloor ? "+" : "") +
                            (share.bound == Bound::kCeiling ? "-" : "")
                      : "";
}

std::string windows(S share) {
  Words parts;
  for (const UsageRecord::Part& part : share.windows) {
    parts.push_back(fmt::format("{}={}", formatTime(part.start), part.cpuSeconds));
  }
  return join(parts, ",");
}

constexpr auto kFields = std::to_array<Report::Field<ShareView>>({
    {"Account", -14, nameIf<PartyKind::kAccount>},
    {"Group", -10, nameIf<PartyKind::kGroup>},
    {"User", -10, nameIf<PartyKind::kUser>},
    {"RawShares", 9, [](S share) { return share.shares == 0 ? "" : std::to_string(share.shares); }},
    {"NormShares", 10, [](S share) { return share.target ? fraction(*share.target) : ""; }},
    {"Target", 8, target},
    {"RawUsage", 12, [](S share) { return std::to_string(share.usage); }},
    {"EffectvUsage", 12, [](S share) { return fraction(share.fraction); }},
    {"NormUsage", 10, [](S share) { return fraction(share.fraction); }},
    {"Percent", 8, [](S share) { return percent(share.fraction); }},
    {"Priority", 9, [](S share) { return std::to_string(share.priority); }},
    {"Windows", 0, windows},
});

}  // namespace

int sshare(const Arguments& arguments) {
  Report report;
  Words users;
  Words accounts;
  bool showsOnlyUsers = false;
  std::string format = "Account,Group,User,RawShares,Target,RawUsage,Percent,Priority";
  Flags flags = report.flags();
  flags.insert(
      flags.end(),
      {{"users", 'u', "NAME,...", "Only these users", store(users, parseWords)},
       {"accounts", 'A', "NAME,...", "Only these accounts, and their users", store(accounts, parseWords)},
       {"Users", 'U', "", "Only users", setTo(showsOnlyUsers)},
       {"format", 'o', "FIELD[%WIDTH],...", "The fields", store(format)},
       {"long", 'l', "", "All fields, with the usage in each window", [&](const std::string&) { format = "ALL"; }},
       {"all", 'a', "", "", [](const std::string&) {}}});
  parseOnlyFlags(flags, kUsage, arguments);
  report.choose<ShareView>(format, kFields);
  std::vector<ShareView> shares = Client().ask<PolicyView>(DescribePolicy{DescribePolicy::Part::kShares}).shares;
  std::erase_if(shares, [&](S share) {
    if (share.kind == PartyKind::kUser) {
      return (!users.empty() && std::ranges::count(users, share.name) == 0) ||
             (!accounts.empty() && std::ranges::find_first_of(accounts, share.accounts) == accounts.end());
    }
    const bool isNamed = share.kind == PartyKind::kAccount && std::ranges::count(accounts, share.name) > 0;
    return showsOnlyUsers || (!isNamed && users.size() + accounts.size() > 0);
  });
  std::ranges::stable_sort(shares, std::greater(), &ShareView::kind);
  report.print<ShareView>(kFields, shares);
  return 0;
}

}  // namespace berth::commands

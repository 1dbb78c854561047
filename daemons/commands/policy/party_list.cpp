#include "daemons/commands/policy/party_list.hpp"

#include <array>

#include "daemons/commands/accounting/history.hpp"
#include "daemons/commands/show/job_query.hpp"
#include "daemons/host/users.hpp"

namespace berth::commands {
namespace {

struct Row {
  PartyKind kind = PartyKind::kUser;
  Party party;
  std::string account;  // of a user
  std::string cluster;
};

using R = const Row&;
using std::string;

template <Quota Party::* Member, Measure kMeasure>
string limit(R row) {
  const std::optional<uint64_t> most = (row.party.*Member)[kMeasure];
  return most ? std::to_string(*most) : "";
}

template <Quota Party::* Member>
string tres(R row) {
  const string cpus = limit<Member, kCpus>(row);
  const string gpus = limit<Member, kGpus>(row);
  return join(split((cpus.empty() ? "" : "cpu=" + cpus) + (gpus.empty() ? "" : ",gres/gpu=" + gpus), ','), ",");
}

string shares(R row) { return row.party.shares == 0 ? "" : std::to_string(row.party.shares); }

string target(R row) {
  const std::optional<FairShareTarget>& target = row.party.target;
  return target
             ? fmt::format("{:g}{}", target->percent, std::array{"", "+", "-"}.at(static_cast<size_t>(target->bound)))
             : "";
}

string exemptions(R row) {
  Words names;
  for (const Measure measure : kMeasures) {
    if (row.party.exemptions.at(measure)) {
      names.emplace_back(std::array{"SubmitJobs", "Jobs", "CPUs", "GPUs"}.at(measure));
    }
  }
  return join(names, ",");
}

using P = Party;
constexpr auto kFields = std::to_array<Report::Field<Row>>({
    {"Name", 10, [](R row) { return row.party.name; }},
    {"Cluster", 10, [](R row) { return row.cluster; }},
    {"Account", 10, [](R row) { return row.kind == PartyKind::kAccount ? row.party.name : row.account; }},
    {"User", 10, [](R row) { return row.kind == PartyKind::kUser ? row.party.name : ""; }},
    {"Group", 10, [](R row) { return row.kind == PartyKind::kGroup ? row.party.name : ""; }},
    {"DefaultAccount", 14,
     [](R row) {
       return row.party.defaultAccount.empty() && !row.party.accounts.empty() ? row.party.accounts[0]
                                                                              : row.party.defaultAccount;
     }},
    {"Priority", 8, [](R row) { return std::to_string(row.party.priority); }},
    {"Fairshare", 9, shares},
    {"Share", 9, shares},
    {"FSTarget", 8, target},
    {"GrpJobs", 7, limit<&P::total, kJobs>},
    {"GrpSubmitJobs", 9, limit<&P::total, kSubmitted>},
    {"GrpTRES", 18, tres<&P::total>},
    {"GrpCPUs", 7, limit<&P::total, kCpus>},
    {"GrpGPUs", 7, limit<&P::total, kGpus>},
    {"MaxJobs", 7, limit<&P::eachUser, kJobs>},
    {"MaxJobsPU", 9, limit<&P::eachUser, kJobs>},
    {"MaxJobsPerUser", 14, limit<&P::eachUser, kJobs>},
    {"MaxSubmitJobs", 9, limit<&P::eachUser, kSubmitted>},
    {"MaxSubmitPU", 11, limit<&P::eachUser, kSubmitted>},
    {"MaxSubmitJobsPerUser", 20, limit<&P::eachUser, kSubmitted>},
    {"MaxTRES", 18, tres<&P::eachJob>},
    {"MaxTRESPerJob", 18, tres<&P::eachJob>},
    {"MaxTRESPU", 18, tres<&P::eachUser>},
    {"MaxTRESPerUser", 18, tres<&P::eachUser>},
    {"MaxWall", 11, [](R row) { return row.party.maxWall == kUnlimited ? "" : formatDuration(row.party.maxWall); }},
    {"QOS", 20, [](R row) { return row.kind == PartyKind::kQos ? row.party.name : join(row.party.allowedQos, ","); }},
    {"DefaultQOS", 10, [](R row) { return row.party.defaultQos; }},
    {"XFTarget", 8,
     [](R row) { return row.party.expansionTarget == 0 ? "" : fmt::format("{:g}", row.party.expansionTarget); }},
    {"Exempt", 10, exemptions},
    {"Preempt", 10, [](R row) { return join(row.party.preempts, ","); }},
    {"PreemptMode", 11, [](R row) { return toLower(nameOf(row.party.preemptMode)); }},
    {"GraceTime", 10, [](R row) { return formatDuration(row.party.graceTime); }},
    {"Description", 20, [](R row) { return row.party.description; }},
});

std::string usualFormat(const PartyChoice& choice) {
  constexpr std::array kFirst = {"User,Account,DefaultAccount", "Group", "Account", "Name"};
  return fmt::format(
      "{},Priority,{},GrpJobs,GrpSubmitJobs,GrpTRES,MaxJobs,MaxSubmitJobs,MaxTRESPU,MaxWall",
      choice.kind && !(choice.kind == PartyKind::kAccount && choice.withAssociations)
          ? kFirst.at(static_cast<size_t>(*choice.kind))
          : "Account,User",
      choice.kind == PartyKind::kQos ? "Preempt,PreemptMode,GraceTime,Exempt" : "Fairshare,FSTarget,QOS,DefaultQOS");
}

// A user who has no accounts may name any, so theirs are those that their jobs have named. Snakemake asks for them.
Words accountsInUse(Client& client, const std::string& user) {
  const JobFilter filter{.users = parseUsers(user), .since = parseTime("now-30days", currentTime(), Tense::kPast)};
  std::set<std::string> accounts;
  for (const Job& job : JobList::fetch(client, filter, {}, ListJobs::Source::kHistory).jobs) {
    accounts.insert(job.request->account);
  }
  accounts.erase("");
  return {accounts.begin(), accounts.end()};
}

void addUsers(Client& client, const Parties& parties, const PartyChoice& choice, std::vector<Row>& rows) {
  const bool listsAccounts = choice.withAssociations || choice.kind != PartyKind::kUser;
  for (const Party& user : chosenAmong(parties, PartyKind::kUser, choice)) {
    const bool isDefined = parties.has(PartyKind::kUser, user.name);
    Words accounts = listsAccounts ? user.accounts : Words{join(user.accounts, ",")};
    accounts = listsAccounts && !isDefined && accounts.empty() ? accountsInUse(client, user.name) : accounts;
    accounts.resize(std::max<size_t>(accounts.size(), isDefined ? 1 : 0));
    for (const std::string& account : isDefined || listsAccounts ? accounts : Words()) {
      if (!listsAccounts || choice.accounts.empty() || std::ranges::count(choice.accounts, account) > 0) {
        rows.push_back({PartyKind::kUser, user, account});
      }
    }
  }
}

}  // namespace

Parties fetchParties(Client& client) {
  Parties parties;
  for (const PartyEntry& entry : client.ask<PolicyView>(DescribePolicy{DescribePolicy::Part::kParties}).parties) {
    parties.set(entry);
  }
  return parties;
}

std::vector<Party> chosenAmong(const Parties& parties, PartyKind kind, const PartyChoice& choice) {
  Words names = kind == PartyKind::kAccount ? choice.accounts : choice.names;
  const bool takesAll = names.empty();
  for (const auto& [key, written] : parties.entries()) {
    if (takesAll && key.first == kind) {
      names.push_back(key.second);
    }
  }
  std::vector<Party> chosen;
  for (const std::string& name : names) {
    Party party = parties.resolve(kind, name);
    const bool isInAccount =
        choice.accounts.empty() || std::ranges::find_first_of(party.accounts, choice.accounts) != party.accounts.end();
    if (kind == PartyKind::kUser ? isInAccount : parties.has(kind, name)) {
      chosen.push_back(std::move(party));
    }
  }
  return chosen;
}

void listParties(const PartyChoice& choice, Report& report) {
  report.choose<Row>(choice.format.empty() ? usualFormat(choice) : choice.format, kFields);
  Client client;
  const Parties parties = fetchParties(client);
  const PartyKind kind = choice.kind.value_or(choice.names.empty() ? PartyKind::kAccount : PartyKind::kUser);
  std::vector<Row> rows;
  for (const Party& party : kind == PartyKind::kUser ? std::vector<Party>() : chosenAmong(parties, kind, choice)) {
    rows.push_back({kind, party});
  }
  if (kind == PartyKind::kUser || (kind == PartyKind::kAccount && (!choice.kind || choice.withAssociations))) {
    addUsers(client, parties, choice, rows);
  }
  if (kind == PartyKind::kAccount) {
    std::ranges::stable_sort(rows, {}, kFields[2].text);
  }
  const std::string cluster = fetchSetting(client, "ClusterName");
  for (Row& row : rows) {
    row.cluster = cluster;
  }
  report.print<Row>(kFields, rows);
}

}  // namespace berth::commands

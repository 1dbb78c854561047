#include "daemons/host/users.hpp"

#include <grp.h>
#include <pwd.h>

#include <ranges>

#include "common/error.hpp"
#include "common/text.hpp"

// NOLINTBEGIN(concurrency-mt-unsafe): no program that calls these has threads
namespace berth {
namespace {

uint32_t idWrittenAs(const std::string& text, std::string_view kind) {
  const uint64_t id = parseNumber(text).value_or(UINT64_MAX);
  if (id > UINT32_MAX) {
    throw Error("Invalid {0}: {1}; this host has no {0} of that name", kind, printable(text));
  }
  return static_cast<uint32_t>(id);
}

}  // namespace

std::optional<Account> findAccount(uint32_t uid) {
  const passwd* entry = ::getpwuid(uid);
  return entry == nullptr ? std::nullopt
                          : std::optional(Account{uid, entry->pw_gid, entry->pw_name, orEmpty(entry->pw_dir),
                                                  orEmpty(entry->pw_shell)});
}

std::vector<uint32_t> groupsOf(const Account& account) {
  int count = 64;
  std::vector<uint32_t> groups;
  do {
    groups.resize(static_cast<size_t>(count));
  } while (::getgrouplist(account.name.c_str(), account.gid, groups.data(), &count) < 0 &&
           static_cast<size_t>(count) > groups.size());
  groups.resize(static_cast<size_t>(count));
  return groups;
}

std::string fullNameOf(const std::string& login) {
  const passwd* entry = ::getpwnam(login.c_str());
  return entry == nullptr ? "" : splitFields(orEmpty(entry->pw_gecos), ',')[0];
}

std::string userName(uint32_t uid) { return findAccount(uid).value_or(Account{.name = std::to_string(uid)}).name; }

std::string groupName(uint32_t gid) {
  const group* entry = ::getgrgid(gid);
  return entry != nullptr ? entry->gr_name : std::to_string(gid);
}

uint32_t parseUser(const std::string& name) {
  const passwd* entry = ::getpwnam(name.c_str());
  return entry != nullptr ? entry->pw_uid : idWrittenAs(name, "user");
}

uint32_t parseGroup(const std::string& name) {
  const group* entry = ::getgrnam(name.c_str());
  return entry != nullptr ? entry->gr_gid : idWrittenAs(name, "group");
}

std::vector<uint32_t> parseUsers(std::string_view list) {
  return split(list, ',') | std::views::transform(parseUser) | std::ranges::to<std::vector>();
}

}  // namespace berth
// NOLINTEND(concurrency-mt-unsafe)

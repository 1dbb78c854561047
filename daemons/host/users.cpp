#include "daemons/host/users.hpp"

#include <grp.h>
#include <pwd.h>

#include "common/error.hpp"
#include "common/text.hpp"

// NOLINTBEGIN(concurrency-mt-unsafe): no program that calls these has threads
namespace berth {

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

std::string groupName(uint32_t gid) {
  const group* entry = ::getgrgid(gid);
  return entry != nullptr ? entry->gr_name : std::to_string(gid);
}

std::vector<uint32_t> parseUsers(std::string_view list) {
  std::vector<uint32_t> uids;
  for (const std::string& name : split(list, ',')) {
    const passwd* entry = ::getpwnam(name.c_str());
    const uint64_t uid = entry != nullptr ? entry->pw_uid : parseNumber(name).value_or(UINT64_MAX);
    if (uid > UINT32_MAX) {
      throw Error("Invalid user: {}", printable(name));
    }
    uids.push_back(static_cast<uint32_t>(uid));
  }
  return uids;
}

}  // namespace berth
// NOLINTEND(concurrency-mt-unsafe)

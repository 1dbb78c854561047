#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

// This host's users and groups.
namespace berth {

struct Account {
  uint32_t uid = 0;
  uint32_t gid = 0;
  std::string name;
  std::string home;
  std::string shell;
};

std::optional<Account> findAccount(uint32_t uid);
std::vector<uint32_t> groupsOf(const Account& account);
// Empty if there is none.
std::string fullNameOf(const std::string& login);
// The number, if it has no name.
std::string userName(uint32_t uid);
std::string groupName(uint32_t gid);

// From a list of names and numbers. Throws for a name that is unknown.
std::vector<uint32_t> parseUsers(std::string_view list);
// The same for one group.
uint32_t parseGroup(const std::string& name);

}  // namespace berth

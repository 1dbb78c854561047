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

// From a name or a number. Throws for a name that is unknown.
uint32_t parseUser(const std::string& name);
uint32_t parseGroup(const std::string& name);
// From a list with commas.
std::vector<uint32_t> parseUsers(std::string_view list);

}  // namespace berth

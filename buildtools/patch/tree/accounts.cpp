#include "buildtools/patch/tree/accounts.hpp"

#include <grp.h>
#include <pwd.h>
#include <unistd.h>

#include <map>

#include "buildtools/patch/format/paths.hpp"
#include "common/process.hpp"
#include "common/text.hpp"

namespace berth::patch {
namespace {

// A directory service can take milliseconds to answer, and a tree asks about a few names many times.
template <typename Key, typename Look>
auto remembered(const Key& key, Look look) {
  thread_local std::map<Key, decltype(look())> known;
  const auto found = known.find(key);
  return found != known.end() ? found->second : known[key] = look();
}

template <typename Record, typename Key, typename Field>
auto lookUp(int (*look)(Key, Record*, char*, size_t, Record**), Key key, Field field) {
  Record record{};
  Record* found = nullptr;
  std::string buffer(size_t{1} << 20, '\0');  // a group lists its members
  look(key, &record, buffer.data(), buffer.size(), &found);
  return found != nullptr ? std::optional(field(record)) : std::nullopt;
}

std::optional<uint32_t> orNumber(const std::optional<uint32_t>& id, const std::string& name) {
  return !id && isNumber(name) && name.size() < 10 ? static_cast<uint32_t>(std::stoul(name)) : id;
}

}  // namespace

std::string userName(uint32_t id) {
  return remembered(id, [&] {
    return lookUp(::getpwuid_r, id, [](const passwd& user) { return std::string(user.pw_name); })
        .value_or(std::to_string(id));
  });
}

std::string groupName(uint32_t id) {
  return remembered(id, [&] {
    return lookUp(::getgrgid_r, id, [](const group& entry) { return std::string(entry.gr_name); })
        .value_or(std::to_string(id));
  });
}

std::optional<uint32_t> userId(const std::string& name) {
  return remembered(name, [&] {
    return orNumber(lookUp(::getpwnam_r, name.c_str(), [](const passwd& user) { return user.pw_uid; }), name);
  });
}

std::optional<uint32_t> groupId(const std::string& name) {
  return remembered(name, [&] {
    return orNumber(lookUp(::getgrnam_r, name.c_str(), [](const group& entry) { return entry.gr_gid; }), name);
  });
}

bool isOwnGroup(uint32_t id) { return id == ::getegid() || ::group_member(id) != 0; }

std::string caller() {
  const std::string before = variable(userEnvironment(), "SUDO_USER");
  return userName(::geteuid()) + (before.empty() ? "" : " (" + printable(before) + ")");
}

}  // namespace berth::patch

#include "buildtools/patch/install/attributes.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include "buildtools/patch/format/paths.hpp"
#include "buildtools/patch/tree/accounts.hpp"
#include "common/error.hpp"

namespace berth::patch {

Attributes newAttributes(const std::string& path, const Situation& situation) {
  const Attributes& top = situation.tree().top();
  const Attributes& parent = situation.state(parentOf(path)).attributes;
  const uint32_t group = (parent.mode & S_ISGID) != 0 ? parent.group : top.group;
  Attributes attributes{0, top.user, ::geteuid() == 0 || isOwnGroup(group) ? group : ::getegid()};
  if (const auto label = parent.xattrs.find("security.selinux"); label != parent.xattrs.end()) {
    attributes.xattrs.insert(*label);
  }
  return attributes;
}

Attributes attributesAfter(const Change& change, const State& base, const Situation& situation,
                           Objections& objections) {
  const Node& before = change.before;
  const Node& after = change.after;
  const bool isNew = base.content.kind != after.content.kind || before.content.kind != after.content.kind;
  const Attributes fresh = newAttributes(change.path, situation);
  const auto idOf = [&](const std::string& name, auto lookUp, std::string_view what, uint32_t usual) {
    const std::optional<uint32_t> id = name.empty() ? usual : lookUp(name);
    if (!id) {
      objections.add(change.path, fmt::format("this host has no {} {}; add it", what, name));
    }
    return id.value_or(usual);
  };

  Attributes result = isNew ? fresh : base.attributes;
  result.modified.reset();
  if (isNew || before.mode != after.mode) {
    result.mode = after.mode;
  }
  if (isNew || before.owner != after.owner) {
    result.user = idOf(after.owner, userId, "user", fresh.user);
  }
  if (isNew || before.group != after.group) {
    result.group = idOf(after.group, groupId, "group", fresh.group);
  }
  std::erase_if(result.xattrs, [&](const auto& entry) {  // the last two vouch for the old content
    return (before.xattrs.contains(entry.first) && !after.xattrs.contains(entry.first)) ||
           entry.first == "security.ima" || entry.first == "security.evm";
  });
  for (const auto& [name, value] : after.xattrs) {
    if (const auto old = before.xattrs.find(name); isNew || old == before.xattrs.end() || old->second != value) {
      result.xattrs[name] = value;
    }
  }
  return result;
}

}  // namespace berth::patch

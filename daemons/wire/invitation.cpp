#include "daemons/wire/invitation.hpp"

#include "common/error.hpp"
#include "common/text.hpp"

namespace berth {
namespace {

constexpr std::string_view kFormat = "berth1";

}  // namespace

Invitation Invitation::parse(std::string_view text) {
  const std::vector<std::string> parts = splitFields(trim(withUnixLines(text)), ',');
  if (parts.size() != 5 || parts[0] != kFormat || parseNumber(parts[2]).value_or(UINT64_MAX) > UINT16_MAX ||
      split(parts[1], '+').empty() || parts[4].empty()) {
    throw Error("that is not an invitation; give the whole line that `berth invite` printed");
  }
  return {split(parts[1], '+'), parseNumber(parts[2]).value_or(0), parts[3], parts[4]};
}

std::string Invitation::text() const {
  return fmt::format("{},{},{},{},{}", kFormat, join(hosts, "+"), port, fingerprint, secret);
}

}  // namespace berth

#include "buildtools/patch/make/signing.hpp"

#include "common/error.hpp"
#include "common/process.hpp"
#include "common/text.hpp"

namespace berth::patch {

// In gpg's listing, field 2 is the validity, 6 the time of creation and 12 the uses.
Signer::Signer(std::string key) : key_(std::move(key)) {
  const Outcome listing = capture({{"gpg", "--batch", "--with-colons", "--list-secret-keys", "--", key_}});
  for (const std::string& line : split(listing.output, '\n')) {
    const std::vector<std::string> fields = splitFields(line, ':');
    if (fields.size() > 11 && (fields[0] == "sec" || fields[0] == "ssb") &&
        fields[1].find_first_of("erid") == std::string::npos && fields[11].contains('s')) {
      time_ = std::max(time_, std::stoll(fields[5]));
    }
  }
  if (time_ == 0) {
    throw Error("gpg has no secret key '{}' that can sign today; see `gpg --list-secret-keys`", key_);
  }
}

std::string Signer::sign(std::string_view text) const {
  const Outcome outcome =
      capture({.arguments = {"gpg", "--no-armor", "--no-textmode", "--digest-algo=SHA512", "--default-sig-expire=0",
                             fmt::format("--faked-system-time={}!", time_), "--local-user", key_, "--output", "-",
                             "--detach-sign"},
               .needsTerminal = true},
              text);
  if (outcome.status != 0) {
    throw Error("gpg cannot sign with '{}':\n{}", key_, trim(outcome.errors));
  }
  return outcome.output;
}

}  // namespace berth::patch

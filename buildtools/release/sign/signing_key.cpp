#include "buildtools/release/sign/signing_key.hpp"

#include "common/error.hpp"
#include "common/text.hpp"

namespace berth::release {

// gpg's doc/DETAILS: field 10 of an fpr line is the fingerprint, and field 12 of a sec line has an S if the key or one
// of its subkeys can sign.
SigningKey::SigningKey(const std::string& name) {
  std::vector<std::string> usable;
  bool isUsable = false;
  for (const std::string& line :
       split(capture({{"gpg", "--batch", "--with-colons", "--list-secret-keys", "--", name}}).output, '\n')) {
    std::vector<std::string> fields = splitFields(line, ':');
    fields.resize(12);
    if (fields[0] == "sec") {
      isUsable = fields[11].contains('S');
    } else if (fields[0] == "fpr" && std::exchange(isUsable, false)) {
      usable.push_back(fields[9]);
    }
  }
  if (usable.empty()) {
    throw Error("gpg has no secret key '{}' that can sign today; see `gpg --list-secret-keys`", name);
  }
  if (usable.size() > 1) {
    throw Error("several keys match '{}'; give one of these fingerprints:\n{}", name, indentedList(usable));
  }
  fingerprint_ = usable.front();
  // A subkey that is named with a ! stays the one.
  const bool isExact = name.ends_with('!') && name.find_first_not_of("0123456789abcdefABCDEFx") == name.size() - 1;
  selector_ = isExact ? name : fingerprint_;
}

void SigningKey::sign(const Arguments& arguments) const {
  outputOf({.arguments = Arguments{"gpg", "--yes", "--armor", "--no-textmode", "--digest-algo=SHA512",
                                   "--default-sig-expire=0", "--local-user", selector_} +
                         arguments,
            .needsTerminal = true});
}

void SigningKey::signBeside(const fs::path& file) const {
  sign({"--detach-sign", "--output", file.native() + ".asc", "--", file});
}

void SigningKey::signInClear(const fs::path& file, const fs::path& output) const {
  sign({"--clearsign", "--output", output, "--", file});
}

void SigningKey::signRpms(const std::vector<fs::path>& packages) const {
  outputOf({.arguments = Arguments{"rpmsign", "--addsign", "--define=__gpg /usr/bin/gpg",
                                   "--define=_gpg_digest_algo sha256", "--define=_gpg_name " + selector_} +
                         Arguments(packages.begin(), packages.end()),
            .needsTerminal = true});
}

}  // namespace berth::release

// gpg's machine-readable output is described in its doc/DETAILS.
#include "buildtools/patch/tree/keys.hpp"

#include <algorithm>

#include "buildtools/patch/format/paths.hpp"
#include "buildtools/patch/format/signature_status.hpp"
#include "common/error.hpp"
#include "common/process.hpp"
#include "common/temporary_folder.hpp"
#include "common/text.hpp"

namespace berth::patch {
namespace {

class Keyring {
 public:
  explicit Keyring(const Tree& tree) {
    std::string keys;
    tree.requireProtected(tree.statePath("keys"));
    if (tree.disk().exists(tree.statePath("keys"))) {
      for (const std::string& name : tree.disk().list(tree.statePath("keys"))) {
        keys += name.ends_with(".new") ? "" : tree.readState("keys/" + name).value_or("");
      }
    }
    writeFile(home() / "pubring.gpg", keys);
  }

  [[nodiscard]] fs::path home() const { return home_.path(); }

  [[nodiscard]] Command gpg(const Arguments& arguments) const {
    return {.arguments = Arguments{"gpg", "--homedir", home(), "--batch", "--no-options", "--no-autostart",
                                   "--trust-model=always", "--weak-digest=SHA1"} +
                         arguments,
            .environment = {{"PATH", variable(userEnvironment(), "PATH")}, {"LC_ALL", "C"}}};
  }

  [[nodiscard]] std::vector<Key> list() const {
    std::vector<Key> keys;
    for (const std::string& line : split(outputOf(gpg({"--with-colons", "--list-keys"})), '\n')) {
      std::vector<std::string> fields = splitFields(line, ':');
      fields.resize(10);
      const std::string& value = fields[9];
      if (fields[0] == "pub") {
        keys.push_back({.problem = fields[1] == "e" ? "expired" : ""});
        keys.back().problem = fields[1] == "r" ? "revoked" : keys.back().problem;
      } else if (fields[0] == "fpr" && !keys.empty() && keys.back().fingerprint.empty()) {
        keys.back().fingerprint = value;
      } else if (fields[0] == "uid" && !keys.empty() && keys.back().name.empty()) {
        keys.back().name = printable(value);
      }
    }
    return keys;
  }

 private:
  TemporaryFolder home_{fs::temp_directory_path() / "berth-keys-"};
};

}  // namespace

std::vector<Key> trustedKeys(const Tree& tree) { return Keyring(tree).list(); }

std::vector<Key> trustKeys(const Tree& tree, std::string_view text) {
  const Keyring keyring(tree);
  // The status lines give the fingerprint of each key in the file.
  const Outcome import = capture(keyring.gpg({"--status-fd=1", "--import"}), text);
  std::vector<Key> keys = keyring.list();
  std::erase_if(keys, [&](const Key& key) { return !import.output.contains(key.fingerprint); });
  if (keys.empty()) {
    throw Error("the file holds no OpenPGP key; make one with `gpg --export KEY`:\n{}", trim(import.errors));
  }
  tree.makeStateFolder(tree.statePath("keys"), 0755);
  for (const Key& key : keys) {
    const Outcome exported = capture(keyring.gpg({"--export", key.fingerprint}));
    if (exported.status != 0 || exported.output.empty()) {
      throw Error("gpg cannot export {}:\n{}", key.fingerprint, trim(exported.errors));
    }
    tree.writeState("keys/" + key.fingerprint, exported.output);
  }
  return keys;
}

Key revokeKey(const Tree& tree, const std::string& name) {
  const std::string digits = replaceAll(replaceAll(toUpper(name), " ", ""), "0X", "");
  std::vector<Key> keys = trustedKeys(tree);
  std::erase_if(keys, [&](const Key& key) {
    return (digits.size() < 8 || !key.fingerprint.ends_with(digits)) &&
           (name.empty() || !toLower(key.name).contains(toLower(name)));
  });
  if (keys.size() != 1) {
    throw Error("{} trusted keys match '{}'; give one fingerprint from `patchinstall --keys`", keys.size(), name);
  }
  tree.disk().remove(tree.statePath("keys/" + keys[0].fingerprint));
  tree.disk().sync({tree.statePath("keys")});
  return keys[0];
}

std::string requireTrustedSignature(const Tree& tree, std::string_view text, std::string_view signature) {
  const Keyring keyring(tree);
  writeFile(keyring.home() / "signature", signature);
  const Outcome outcome = capture(keyring.gpg({"--status-fd=1", "--verify", keyring.home() / "signature", "-"}), text);
  const auto [verdict, primary, key] = SignatureStatus::read(outcome.output, outcome.status);
  const auto refusal = [&signer = key](const char* problem) {
    return Error("it is signed with key {}, {}", signer, problem);
  };
  switch (verdict) {
    case SignatureStatus::Verdict::kGood:
      return key;
    case SignatureStatus::Verdict::kUnknownKey:
      throw refusal("which this tree does not trust; if you do, give its file to `patchinstall --trust`");
    case SignatureStatus::Verdict::kExpired:
      throw refusal("which has expired; give the renewed key to `patchinstall --trust`, or get a newly signed patch");
    case SignatureStatus::Verdict::kRevoked:
      throw refusal("which its owner has revoked; get a newly signed patch");
    default:
      throw Error("its signature is bad, so it was changed after it was signed; get a new copy");
  }
}

}  // namespace berth::patch

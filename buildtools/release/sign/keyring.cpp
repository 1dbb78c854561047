#include "buildtools/release/sign/keyring.hpp"

#include "buildtools/patch/format/signature_status.hpp"
#include "common/error.hpp"
#include "common/text.hpp"

namespace berth::release {
namespace {

std::string requireGood(const patch::SignatureStatus& status, const std::string& title) {
  using Verdict = patch::SignatureStatus::Verdict;
  switch (status.verdict) {
    case Verdict::kGood:
      return status.key;
    case Verdict::kUnknownKey:
      throw Error(
          "{} is signed with key {}, which is not at hand; if you trust it, import it or name its file with --key",
          title, status.key);
    case Verdict::kExpired:
    case Verdict::kRevoked:
      throw Error("{} is signed with key {}, which has {}", title, status.key,
                  status.verdict == Verdict::kExpired ? "expired; get the renewed key" : "been revoked");
    default:
      throw Error("{} has no good signature: it was never signed, or was changed since", title);
  }
}

}  // namespace

Keyring::Keyring(fs::path scratch, const std::optional<std::string>& keyFile) : scratch_(std::move(scratch)) {
  fs::create_directories(scratch_);
  if (!keyFile) {
    return;
  }
  fs::permissions(scratch_, fs::perms::owner_all);
  environment_["GNUPGHOME"] = scratch_;
  writeFile(scratch_ / "gpg.conf", "no-autostart\n");
  if (const Outcome outcome = capture(gpg({"--import"}), readFile(*keyFile)); outcome.status != 0) {
    throw Error("{} holds no OpenPGP key; make one with `gpg --export KEY`", *keyFile);
  }
}

Command Keyring::gpg(const Arguments& arguments) const {
  return {Arguments{"gpg", "--batch", "--no-auto-key-retrieve", "--weak-digest=SHA1"} + arguments, {}, environment_};
}

std::string Keyring::signerOf(const fs::path& file, const std::string& title, bool mayHaveExpired) const {
  const Outcome outcome = capture(gpg({"--status-fd=1", "--verify", "--", file.native() + ".asc", file}));
  const auto status = patch::SignatureStatus::read(outcome.output, outcome.status);
  return mayHaveExpired && status.verdict == patch::SignatureStatus::Verdict::kExpired && !status.primary.empty()
             ? status.primary
             : requireGood(status, title);
}

std::string Keyring::signerOfTag(const Repository& repository, const std::string& tag) const {
  Command command = repository.command({"verify-tag", "--raw", "refs/tags/" + tag});
  if (environment_.contains("GNUPGHOME")) {
    command.environment["GNUPGHOME"] = environment_.at("GNUPGHOME");
  }
  const Outcome outcome = capture(command);
  return requireGood(patch::SignatureStatus::read(outcome.errors, outcome.status), "the tag " + tag);
}

// rpmkeys passes an unsigned package, with "digests OK".
void Keyring::requireRpmsSigned(const std::vector<fs::path>& packages, const std::string& fingerprint) const {
  if (packages.empty()) {
    return;
  }
  const auto rpmkeys = [&](const Arguments& arguments) {
    Command command{Arguments{"rpmkeys", "--dbpath", scratch_ / ("rpm-" + fingerprint)} + arguments};
    command.environment["LC_ALL"] = "C";
    return command;
  };
  writeFile(scratch_ / "key.asc", publicKey(fingerprint));
  outputOf(rpmkeys({"--import", scratch_ / "key.asc"}));
  const std::string report =
      capture(rpmkeys(Arguments{"--checksig", "--"} + Arguments(packages.begin(), packages.end()))).output;
  for (const fs::path& package : packages) {
    if (!report.contains(package.native() + ": digests signatures OK\n")) {
      throw Error("{} has no good signature by key {}", package.filename().native(), fingerprint);
    }
  }
}

std::string Keyring::publicKey(const std::string& fingerprint) const {
  return outputOf(gpg({"--armor", "--export-options=export-minimal", "--export", fingerprint})) + "\n";
}

}  // namespace berth::release

#include "daemons/agent/enrolment.hpp"

#include "common/error.hpp"
#include "common/text.hpp"

namespace berth::agent {
namespace {

constexpr const char* kCredentialFile = "credential";
constexpr double kAnswerWait = 10;
constexpr size_t kLikelyAddresses = 3;  // of one host

}  // namespace

bool isEnrolled(const fs::path& spool) { return fs::exists(spool / kCredentialFile); }

Credential loadCredential(const fs::path& spool) {
  const fs::path file = spool / kCredentialFile;
  try {
    const Words lines = split(readFile(file), '\n');
    return {lines.at(0), Invitation::parse(lines.at(1)), lines.size() > 2 ? parseNumber(lines[2]).value_or(0) : 0};
  } catch (const std::exception&) {
    throw Error("there is no sound credential in {}; run `berth invite HOST` on the controller, and `berth enrol` here",
                file.native());
  }
}

void saveCredential(const fs::path& spool, const Credential& credential) {
  replaceFile(spool / kCredentialFile,
              fmt::format("{}\n{}\n{}\n", credential.node, credential.access.text(), credential.epoch));
}

void enrol(const fs::path& spool, const std::string& node, const Invitation& invitation) {
  Credential credential{node, invitation};
  credential.access.secret = Identity::newKey();
  const Words& hosts = invitation.hosts;
  std::optional<Downward> answer;
  std::string problem;
  for (size_t attempt = 0; attempt < kLikelyAddresses * hosts.size() && !answer; ++attempt) {
    try {
      const auto onClosed = [&](const std::string& reason) { throw Error("{}", reason); };
      const auto connection =
          dial(credential, Identity(credential.access.secret), hosts[attempt % hosts.size()], invitation.secret,
               attempt / hosts.size(), {[&](std::string_view bytes) { answer = decode<Downward>(bytes); }, onClosed});
      loop::Timer deadline([&] { connection->close("it does not answer"); });
      deadline.set(kAnswerWait);
      loop::run();
    } catch (const Error& error) {
      problem = error.what();
    }
  }
  if (!answer) {
    throw Error("cannot reach the controller at {} port {}: {}", join(hosts, " or "), invitation.port, problem);
  }
  if (const auto* refusal = std::get_if<Refusal>(&*answer)) {
    throw Error("{}", refusal->message);
  }
  if (const auto* welcome = std::get_if<Welcome>(&*answer)) {
    credential.epoch = welcome->epoch;
  }
  saveCredential(spool, credential);
}

}  // namespace berth::agent

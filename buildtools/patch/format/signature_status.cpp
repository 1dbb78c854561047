#include "buildtools/patch/format/signature_status.hpp"

#include <map>

#include "common/text.hpp"

namespace berth::patch {

SignatureStatus SignatureStatus::read(std::string_view lines, int exitStatus) {
  std::map<std::string, std::vector<std::string>> status;
  for (const std::string& line : split(lines, '\n')) {
    if (const std::vector<std::string> words = split(line, ' '); words.size() > 2 && words[0] == "[GNUPG:]") {
      status[words[1]].assign(words.begin() + 2, words.end());
    }
  }
  for (const auto& [word, problem] :
       {std::pair{"NO_PUBKEY", Verdict::kUnknownKey}, std::pair{"EXPKEYSIG", Verdict::kExpired},
        std::pair{"REVKEYSIG", Verdict::kRevoked}}) {
    if (status.contains(word)) {
      return {problem, status.contains("VALIDSIG") ? status["VALIDSIG"].back() : "", status[word].front()};
    }
  }
  if (exitStatus != 0 || !status.contains("GOODSIG") || !status.contains("VALIDSIG")) {
    return {};
  }
  return {Verdict::kGood, status["VALIDSIG"].back(), status["VALIDSIG"].back()};
}

}  // namespace berth::patch

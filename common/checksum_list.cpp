#include "common/checksum_list.hpp"

#include "common/text.hpp"

namespace berth {

SumsByName readChecksumList(const fs::path& folder) {
  constexpr size_t kDigits = 64;
  constexpr std::string_view kOpening = "SHA256 (";
  constexpr std::string_view kClosing = ") = ";
  const std::string text = fs::exists(folder / kChecksumList) ? readFile(folder / kChecksumList) : "";
  SumsByName sums;
  for (const auto& [line, ending] : splitLines(text)) {
    const size_t closing = line.rfind(kClosing);
    if (line.starts_with(kOpening) && closing != std::string_view::npos &&
        closing + kClosing.size() + kDigits == line.size()) {
      sums.emplace(line.substr(kOpening.size(), closing - kOpening.size()), line.substr(line.size() - kDigits));
    } else if (line.size() > kDigits + 2 && line.find_first_not_of("0123456789abcdef") == kDigits) {
      sums.emplace(line.substr(kDigits + 2), line.substr(0, kDigits));
    }
  }
  return sums;
}

std::string checksumListText(const SumsByName& sums) {
  std::string text;
  for (const auto& [name, hash] : sums) {
    text.append(hash).append("  ").append(name).append("\n");
  }
  return text;
}

}  // namespace berth

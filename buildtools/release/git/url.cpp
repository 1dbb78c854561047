#include "buildtools/release/git/url.hpp"

#include <re2/re2.h>

namespace berth::release {

bool isUrl(std::string_view location) {
  const size_t colon = location.find(':');
  return colon != std::string_view::npos && colon < location.find('/');
}

std::string withoutCredentials(std::string text) {
  // Up to the last @, because people leave / and @ in passwords unescaped.
  static const RE2 kUser(R"(://\S*@)", RE2::Latin1);
  static const RE2 kQuery(R"((://[^\s?]*\?)[^\s'"]*)", RE2::Latin1);
  RE2::GlobalReplace(&text, kUser, "://***@");
  RE2::GlobalReplace(&text, kQuery, "\\1***");
  return text;
}

std::string resolveSubmoduleUrl(std::string superproject, std::string_view url) {
  if (!url.starts_with("./") && !url.starts_with("../")) {
    return std::string(url);
  }
  superproject.erase(superproject.find_last_not_of('/') + 1);
  char separator = '/';
  for (; url.starts_with("./") || url.starts_with("../"); url.remove_prefix(url.find('/') + 1)) {
    if (const size_t last = superproject.find_last_of("/:"); url.starts_with("../") && last != std::string::npos) {
      separator = superproject[last];
      superproject.erase(last);
    }
  }
  return superproject + separator + std::string(url);
}

}  // namespace berth::release

#include <fnmatch.h>
#include <re2/re2.h>

#include <algorithm>
#include <set>

#include "buildtools/release/checks/built_in.hpp"
#include "buildtools/release/source/location.hpp"
#include "common/error.hpp"

namespace berth::release {
namespace {

struct Numbers {
  uint64_t current = 0;
  uint64_t age = 0;
  uint64_t revision = 0;

  static Numbers of(const Meta& meta) {
    const auto field = [&](const char* key) { return parseNumber(meta.valueOr(key, "0")).value_or(0); };
    return {field("API_CURRENT"), field("API_AGE"), field("API_REVISION")};
  }
};

// What counts in a commit's interface files, with no comments or spaces, and the file of each piece. So a piece may
// move.
std::map<std::string, std::string> interfaceAt(const Repository& repository, const std::string& commit,
                                               const Check& check) {
  static const RE2 kNoise(R"(//[^\n]*|(?s:/\*.*?\*/)|\s+)", RE2::Latin1);
  RE2::Options options(RE2::Quiet);
  options.set_encoding(RE2::Options::EncodingLatin1);
  const RE2 piece("(" + (check.matching.empty() ? ".+" : check.matching) + ")", options);
  if (!piece.ok()) {
    throw Error("`matching` is no regular expression: {}", piece.error());
  }
  std::map<std::string, std::string> pieces;
  for (const std::string& path : split(repository.run({"ls-tree", "-r", "-z", "--name-only", commit}), '\0')) {
    if (std::ranges::none_of(check.interface, [&](const std::string& pattern) {
          return ::fnmatch(pattern.c_str(), path.c_str(), 0) == 0;
        })) {
      continue;
    }
    std::string text = repository.readFile(commit, path).value_or("");
    RE2::GlobalReplace(&text, kNoise, "");
    re2::StringPiece rest = text;
    for (std::string found; RE2::FindAndConsume(&rest, piece, &found) && !found.empty();) {
      pieces[found] = path;
    }
  }
  return pieces;
}

}  // namespace

std::string checkApiNumbers(const Repository& repository, const Project& project, const Check& check,
                            const std::optional<ReleaseTag>& previous) {
  const std::map<std::string, std::string> present = interfaceAt(repository, "HEAD", check);
  if (present.empty()) {
    throw Error("nothing in HEAD fits this check's `files` and `matching`; correct them in {}", kSettingsFile);
  }
  if (!previous) {
    return "there is no earlier release to differ from";
  }
  const std::string commit = repository.requireCommit("refs/tags/" + previous->name);
  const std::map<std::string, std::string> earlier = interfaceAt(repository, commit, check);
  std::set<std::string> changed;
  for (const auto& [one, other] : {std::pair{&present, &earlier}, std::pair{&earlier, &present}}) {
    for (const auto& [piece, path] : *one) {
      if (!other->contains(piece)) {
        changed.insert(path);
      }
    }
  }

  const Numbers was = Numbers::of(projectAt(repository, commit, previous->name).meta);
  const Numbers is = Numbers::of(project.meta);
  const bool isRaised = is.current > was.current && is.revision == 0 && is.current - is.age >= was.current - was.age;
  const bool isKept = is.current == was.current && is.age == was.age && is.revision >= was.revision;
  if (!changed.empty() && !isRaised) {
    throw Error(
        "the interface has changed since {}, in:\n{}In META, set API_CURRENT to {} and API_REVISION to 0. Set API_AGE "
        "to {} if it was only added to, and else to 0.",
        previous->name, indentedList({changed.begin(), changed.end()}), was.current + 1, was.age + 1);
  }
  if (!isRaised && !isKept) {
    throw Error(
        "META's API numbers do not follow from those of {}, where CURRENT is {}, AGE {} and REVISION {}; put them back",
        previous->name, was.current, was.age, was.revision);
  }
  return fmt::format("the interface {} since {}", changed.empty() ? "has not changed" : "and its numbers have changed",
                     previous->name);
}

}  // namespace berth::release

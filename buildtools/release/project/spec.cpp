#include "buildtools/release/project/spec.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "common/error.hpp"
#include "common/text.hpp"

namespace berth::release {
namespace {

class Stamper {
 public:
  Stamper(const std::string& name, const Version& version, const std::string& tarball)
      : name_(name), version_(version), tarball_(tarball) {}

  [[nodiscard]] bool sawVersion() const { return sawVersion_; }

  std::string stamp(std::string_view line) {
    static const RE2 kSection(
        R"((?i)^\s*%(package|description|prep|conf|build|install|check|clean|files|changelog|pre|post|preun|postun|)"
        R"(pretrans|posttrans|generate_buildrequires|sourcelist|patchlist)(?:\s|$))",
        RE2::Latin1);
    if (std::string section; RE2::PartialMatch(line, kSection, &section)) {
      section_ = toLower(section);
    }
    if (section_.empty()) {
      return stampPreamble(line);
    }
    return section_ == "prep" && !sawSetup_ ? stampSetup(line) : followFolder(std::string(line));
  }

 private:
  std::string stampPreamble(std::string_view line) {
    // Slurm's spec derives both Release and its folder names from this macro.
    static const RE2 kRelMacro(R"((\s*%(?:define|global)\s+rel\s+).*)", RE2::Latin1);
    static const RE2 kTag(R"((?i)(\s*(name|version|release|source0*)\s*:\s*)(.*?)\s*)", RE2::Latin1);
    std::string lead;
    std::string tag;
    std::string value;
    if (RE2::FullMatch(line, kRelMacro, &lead)) {
      sawRelMacro_ = true;
      return lead + version_.rpmRelease();
    }
    if (!RE2::FullMatch(line, kTag, &lead, &tag, &value)) {
      return std::string(line);
    }
    return lead + (value.empty() && lead.ends_with(':') ? " " : "") + valueFor(toLower(tag), value);
  }

  std::string valueFor(const std::string& tag, const std::string& value) {
    static const RE2 kBlank(R"((?i)|see\s+meta.*|@\w+@)", RE2::Latin1);
    static const RE2 kStartsWithRel(R"(^%(\{rel\}|rel\b))", RE2::Latin1);
    static const RE2 kOptionalSuffixes(R"(((?:%\{\?[^{}]*(?:\{[^{}]*\}[^{}]*)*\}|%\{dist\}|%\??dist)+[.\w]*)$)",
                                       RE2::Latin1);
    if (tag == "name") {
      return RE2::FullMatch(value, kBlank) ? name_ : value;
    }
    if (tag == "version") {
      sawVersion_ = true;
      return version_.number;
    }
    if (tag != "release") {
      return tarball_;
    }
    if (sawRelMacro_ && RE2::PartialMatch(value, kStartsWithRel)) {
      return value;
    }
    // The suffixes, such as %{?dist}, stay. A macro at the very start is the old release itself.
    std::string suffixes;
    RE2::PartialMatch(value.substr(std::min<size_t>(1, value.size())), kOptionalSuffixes, &suffixes);
    return version_.rpmRelease() + suffixes;
  }

  std::string stampSetup(std::string_view line) {
    static const RE2 kSetup(R"((\s*%(?:auto)?setup)((?:\s.*?)??)\s*(\\?))", RE2::Latin1);
    static const RE2 kFolderOption(R"((\s-[cDTq]*n)\s*((?:%\{(?:[^{}]|\{[^{}]*\})*\}|"[^"]*"|\S)*))", RE2::Latin1);
    static const RE2 kCreatesFolder(R"(\s-[DTq]*c)", RE2::Latin1);
    std::string macro;
    std::string options;
    std::string continuation;
    if (!RE2::FullMatch(line, kSetup, &macro, &options, &continuation)) {
      return std::string(line);
    }
    sawSetup_ = true;
    if (RE2::PartialMatch(options, kCreatesFolder)) {
      return std::string(line);  // with -c, the folder is not the tarball's
    }
    const std::string folder = tarballStem(name_, version_);
    oldFolder_ = "%{name}-%{version}";
    RE2::PartialMatch(options, kFolderOption, nullptr, &oldFolder_);
    if (!RE2::Replace(&options, kFolderOption, "\\1 " + folder)) {
      options += " -n " + folder;
    }
    return macro + options + (continuation.empty() ? "" : " \\");
  }

  // Later sections may spell out the path that %setup used to unpack to.
  [[nodiscard]] std::string followFolder(std::string line) const {
    if (!oldFolder_.empty() && line.contains(oldFolder_)) {
      const RE2 path(
          R"(((?:%\{?_builddir\}?|\$\{?RPM_BUILD_DIR\}?)/))" + RE2::QuoteMeta(oldFolder_) + R"(([/\s"';]|$))",
          RE2::Latin1);
      RE2::GlobalReplace(&line, path, "\\1" + tarballStem(name_, version_) + "\\2");
    }
    return line;
  }

  const std::string& name_;
  const Version& version_;
  const std::string& tarball_;
  std::string section_;  // empty in the preamble
  std::string oldFolder_;
  bool sawVersion_ = false;
  bool sawRelMacro_ = false;
  bool sawSetup_ = false;
};

}  // namespace

std::string stampSpec(std::string_view spec, const std::string& name, const Version& version,
                      const std::string& tarball) {
  // rpmbuild reads neither CRLF nor a byte order mark, so the result has none.
  Stamper stamper(name, version, tarball);
  std::string result;
  for (const Line& line : splitLines(spec)) {
    result += stamper.stamp(line.text) + "\n";
  }
  return stamper.sawVersion() ? result : std::string(spec);
}

bool wantsChangelog(std::string_view spec) { return trim(spec).ends_with("\n%changelog"); }

std::string asSpecText(std::string_view text) {
  // rpm looks for sections, conditions and comments after it has expanded a line, and skips ordinary spaces to find
  // them. A no-break space hides them.
  static const RE2 kMarkup(R"((?m)^([ \t]*[%#]))", RE2::Latin1);
  std::string result = replaceAll(text, "%", "%%");
  RE2::GlobalReplace(&result, kMarkup, std::string(kNoBreakSpace) + "\\1");
  return result;
}

}  // namespace berth::release

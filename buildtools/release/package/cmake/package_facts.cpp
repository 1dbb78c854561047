#include "buildtools/release/package/cmake/package_facts.hpp"

#include <algorithm>

#include "common/error.hpp"
#include "common/text.hpp"

namespace berth::release {
namespace {

std::string orElse(const std::string& text, const std::string& fallback) { return text.empty() ? fallback : text; }

std::string variableOf(const Component& component, std::string_view property) {
  return fmt::format("COMPONENT_{}_{}", toUpper(component.name), property);
}

}  // namespace

std::string PackageFacts::nameOf(const std::string& other) const {
  const auto own = [&](const std::string& spelling) { return fmt::format("{}_{}_PACKAGE_NAME", family, spelling); };
  const std::string base = orElse(project.get({family + "_PACKAGE_NAME"}), job.tarball.project);
  const std::string lower = toLower(other);
  const bool isMain = lower == "unspecified" || lower == toLower(job.tarball.project) ||
                      lower == toLower(project.get({"RPM_MAIN_COMPONENT"}));
  return orElse(project.get({own(other), own(toUpper(other))}),
                replaceAll(toLower(isMain ? base : base + "-" + other), "_", "-"));
}

std::set<std::string> PackageFacts::siblings() const {
  std::vector<std::string> needed = split(project.get({variableOf(component, "DEPENDS")}), ';');
  needed.insert(needed.end(), component.linksAgainst.begin(), component.linksAgainst.end());
  std::set<std::string> names;
  for (const Component& other : build.components()) {
    if (std::ranges::any_of(needed, [&](const std::string& name) { return toLower(name) == toLower(other.name); })) {
      names.insert(nameOf(other.name));
    }
  }
  return names;
}

std::string PackageFacts::summary() const {
  const std::string text = project.get({variableOf(component, "DISPLAY_NAME"), "PACKAGE_DESCRIPTION_SUMMARY"});
  return orElse(replaceAll(trim(text), "\n", " "), nameOf(component.name));
}

std::string PackageFacts::description() const {
  const std::string file = project.get({"PACKAGE_DESCRIPTION_FILE"});
  const std::string text = project.get({variableOf(component, "DESCRIPTION"), "PACKAGE_DESCRIPTION"});
  return std::string(trim(withUnixLines(orElse(text, file.empty() ? summary() : readFile(file)))));
}

std::string PackageFacts::maintainer() const { return orElse(project.get({"PACKAGE_CONTACT"}), job.project.author()); }

std::string PackageFacts::vendor() const { return orElse(project.get({"PACKAGE_VENDOR"}), maintainer()); }

}  // namespace berth::release

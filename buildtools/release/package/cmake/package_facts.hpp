#pragma once

#include "buildtools/release/package/cmake/cmake_build.hpp"
#include "buildtools/release/package/cmake/cpack_settings.hpp"

namespace berth::release {

// What a component's RPM and DEB both say, from the project's CPack settings and, where those are silent, from META.
struct PackageFacts {
  const PackageJob& job;
  const CMakeBuild& build;
  const CPackSettings& project;
  const Component& component;
  std::string family;  // RPM or DEBIAN, as in the names of CPack's variables

  // NAME-COMPONENT, or NAME alone for the main component.
  [[nodiscard]] std::string nameOf(const std::string& other) const;
  // The project's other packages that this one needs.
  [[nodiscard]] std::set<std::string> siblings() const;

  [[nodiscard]] std::string summary() const;
  [[nodiscard]] std::string description() const;
  [[nodiscard]] std::string maintainer() const;
  [[nodiscard]] std::string vendor() const;
  [[nodiscard]] std::string homepage() const { return project.get({"PACKAGE_HOMEPAGE_URL"}); }
};

}  // namespace berth::release

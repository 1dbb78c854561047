#pragma once

#include "buildtools/release/package/cmake/component.hpp"
#include "buildtools/release/package/package_job.hpp"
#include "buildtools/release/run/progress.hpp"

namespace berth::release {

// The one compile of a CMake project that all its packages come from. Call the steps in their order here.
class CMakeBuild {
 public:
  explicit CMakeBuild(const PackageJob& job);

  void configure(const Log& log);
  void compile(const Log& log) const;
  void test(const Log& log) const;
  void install(const Log& log);

  // The system's headers and static libraries that were compiled in.
  [[nodiscard]] std::vector<std::string> outsideInputs() const;

  [[nodiscard]] const fs::path& source() const { return source_; }
  [[nodiscard]] const fs::path& folder() const { return folder_; }
  [[nodiscard]] const std::vector<Component>& components() const { return components_; }

 private:
  [[nodiscard]] std::string macroOr(const std::string& name, const std::string& fallback) const;
  [[nodiscard]] Arguments configureArguments() const;
  [[nodiscard]] std::set<std::string> componentNames() const;
  void requireSwitchesDeclared() const;

  const PackageJob& job_;
  fs::path source_;
  fs::path folder_;
  std::string sysconfdir_;
  std::vector<Component> components_;
};

}  // namespace berth::release

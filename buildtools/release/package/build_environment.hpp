#pragma once

#include <cstdint>

#include "common/process.hpp"

namespace berth::release {

// What a project's own build commands run in: a home and a temporary folder inside the work folder, a fixed locale,
// zone and time, and of the user's environment only PATH, less its folders in the user's home.
class BuildEnvironment {
 public:
  BuildEnvironment(fs::path folder, const fs::path& compilerCache, int64_t time, unsigned jobs);

  [[nodiscard]] Command command(Arguments arguments, const fs::path& in = {}) const;
  [[nodiscard]] bool has(const std::string& program) const { return findProgram(program, variables_).has_value(); }

  [[nodiscard]] const fs::path& folder() const { return folder_; }
  [[nodiscard]] fs::path home() const { return folder_ / "home"; }
  [[nodiscard]] fs::path temporary() const { return folder_ / "tmp"; }
  [[nodiscard]] unsigned jobs() const { return jobs_; }

  // Keeps the work folder's path out of compiled files.
  [[nodiscard]] std::string prefixMapFlag() const { return "-ffile-prefix-map=" + folder_.native() + "=."; }

 private:
  fs::path folder_;
  unsigned jobs_;
  Environment variables_;
};

}  // namespace berth::release

#pragma once

#include <map>
#include <string>

#include "buildtools/release/package/build_environment.hpp"

namespace berth::release {

// CPACK_* variables, by their names without that prefix.
class CPackSettings {
 public:
  // What the project set for a generator (RPM or DEB). Empty if it does not include CPack.
  static CPackSettings read(const BuildEnvironment& environment, const fs::path& buildFolder,
                            const std::string& generator);

  // The first of the variables that is not empty.
  [[nodiscard]] std::string get(std::initializer_list<std::string> names) const;
  void set(const std::string& name, std::string value) { values_[name] = std::move(value); }
  void setDefault(const std::string& name, std::string value);
  void append(const std::string& name, const std::string& item, std::string_view separator);

  // The variables of one family (RPM or DEBIAN), with a component's own in place of the general ones.
  [[nodiscard]] CPackSettings forComponent(const std::string& family, const std::string& component) const;

  // As a file for `cpack --config`.
  [[nodiscard]] std::string script() const;

 private:
  std::map<std::string, std::string> values_;
};

}  // namespace berth::release

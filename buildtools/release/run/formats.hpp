#pragma once

#include <optional>
#include <string>
#include <vector>

#include "buildtools/release/source/selection.hpp"
#include "buildtools/release/tarball/tarball.hpp"

namespace berth::release {

// What a run makes, and by which route.
struct Formats {
  bool tar = false;
  bool rpm = false;
  bool deb = false;
  bool srpm = false;
  bool dsc = false;
  bool byCPack = false;  // else by the project's own spec and debian/
  std::vector<std::string> notes;

  // A format that was `asked` for by name has to be possible. With none asked for, or with "all", an impossible one
  // gets a note.
  static Formats choose(const std::vector<std::string>& asked, const Selection& selection, const Tarball& tarball);

  [[nodiscard]] bool anyPackage() const { return rpm || deb || srpm || dsc; }

  // The programs that the packages need, each with the Debian package that holds it.
  [[nodiscard]] std::map<std::string, std::string> programs() const;
};

}  // namespace berth::release

#include "buildtools/release/package/package_job.hpp"

#include <algorithm>

#include "common/error.hpp"

namespace berth::release {

std::vector<fs::path> packagesIn(const fs::path& folder, std::string_view extension) {
  std::vector<fs::path> packages;
  std::ranges::copy_if(fs::directory_iterator(folder), std::back_inserter(packages),
                       [&](const fs::path& file) { return file.extension() == extension; });
  std::ranges::sort(packages);
  if (packages.empty()) {
    throw Error("the build ended well, but made no {} file; check that the packaging lists some files", extension);
  }
  return packages;
}

}  // namespace berth::release

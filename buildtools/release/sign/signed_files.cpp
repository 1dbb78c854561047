#include "buildtools/release/sign/signed_files.hpp"

#include "common/error.hpp"
#include "common/parallel.hpp"

namespace berth::release {

SignedFiles SignedFiles::verify(const fs::path& folder, const Keyring& keyring) {
  const fs::path list = folder / kChecksumList;
  if (!fs::exists(list)) {
    throw Error("there is no {}; name a build's output folder, or a site's latest", list.native());
  }
  if (!fs::exists(list.native() + ".asc")) {
    throw Error("{} is not signed; build with --sign KEY", list.native());
  }
  SignedFiles files{folder, keyring.signerOf(list, list), readChecksumList(folder)};

  const std::vector<std::pair<std::string, std::string>> sums(files.sums.begin(), files.sums.end());
  std::vector<std::string> problems(sums.size());
  forEachInParallel(sums.size(), usableCpus(), [&](size_t i) {
    const auto& [name, sum] = sums[i];
    if (name.contains('/') || !fs::is_regular_file(folder / name)) {
      problems[i] = printable(name) + " is missing";
    } else if (sha256OfFile(folder / name) != sum) {
      problems[i] = printable(name) + " does not have its sum";
    }
  });
  std::erase(problems, "");
  if (!problems.empty()) {
    throw Error("{} does not hold what its {} lists:\n{}Get or build these again.", folder.native(), kChecksumList,
                indentedList(problems));
  }

  std::vector<fs::path> rpms;
  for (const auto& entry : sums) {
    if (entry.first.ends_with(".rpm")) {
      rpms.push_back(folder / entry.first);
    }
  }
  keyring.requireRpmsSigned(rpms, files.signer);
  return files;
}

std::vector<Recorded> SignedFiles::builds() const {
  std::vector<Recorded> found;
  for (const auto& entry : sums) {
    if (entry.first.ends_with(kManifestSuffix)) {
      found.push_back(Recorded::read(folder / entry.first));
    }
  }
  return found;
}

}  // namespace berth::release

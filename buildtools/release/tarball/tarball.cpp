#include "buildtools/release/tarball/tarball.hpp"

#include "buildtools/release/project/meta.hpp"
#include "buildtools/release/project/spec.hpp"
#include "buildtools/release/tarball/tar_writer.hpp"
#include "common/error.hpp"

namespace berth::release {

void Tarball::visitStamped(Tree& tree, const Visitor& visitor) const {
  bool sawMeta = false;
  tree.visit([&](const Entry& entry, const Content& content) {
    const bool isMeta = entry.path == "META";
    if (!isMeta && entry.path != spec) {
      visitor(entry, content);
      return;
    }
    if (entry.kind != Entry::Kind::kFile) {
      throw Error("{} has to be a plain file, not a link, to carry the built version", entry.path);
    }
    requireTextFileSize(entry.size, entry.path);
    std::string text = isMeta ? Meta(readAll(content), entry.path).textWith(version)
                              : stampSpec(readAll(content), project, version, fileName());
    if (!isMeta && wantsChangelog(text)) {
      text = fmt::format("{}\n{}", trim(text), changelog().rpmText(author));
    }
    Entry stamped = entry;
    stamped.size = text.size();
    visitor(stamped, contentOf(text));
    sawMeta = sawMeta || isMeta;
  });
  if (!sawMeta) {
    throw Error("META would not ship; remove its export-ignore from .gitattributes");
  }
}

void Tarball::write(Tree& tree, const File& file, unsigned threads, const std::function<void()>& onProgress) const {
  constexpr uint64_t kProgressInterval = uint64_t{4} << 20;
  const std::unique_ptr<Compressor> compressor = compression->open(file, threads);
  TarWriter writer(*compressor, stem(), time);
  uint64_t unreported = 0;
  visitStamped(tree, [&](const Entry& entry, const Content& content) {
    writer.add(entry, content);
    unreported += entry.size;
    if (unreported >= kProgressInterval) {
      unreported = 0;
      onProgress();
    }
  });
  writer.finish();
}

}  // namespace berth::release

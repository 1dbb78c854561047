#include "buildtools/release/source/tar_reader.hpp"

#include <archive.h>
#include <archive_entry.h>

#include <memory>

#include "common/error.hpp"
#include "common/interrupt.hpp"
#include "common/text.hpp"

namespace berth::release {
namespace {

constexpr size_t kBlockSize = size_t{256} << 10;
constexpr uint64_t kEntryLimit = 1'000'000;
constexpr uint64_t kSizeLimit = uint64_t{32} << 30;

Entry toEntry(archive_entry* header, const std::string& origin) {
  Entry entry{.path = orEmpty(archive_entry_pathname(header)), .time = archive_entry_mtime(header)};
  entry.path.erase(entry.path.find_last_not_of('/') + 1);
  if (const char* original = archive_entry_hardlink(header)) {
    entry.kind = Entry::Kind::kHardLink;
    entry.target = original;
  } else if (archive_entry_filetype(header) == AE_IFDIR) {
    entry.kind = Entry::Kind::kFolder;
  } else if (archive_entry_filetype(header) == AE_IFLNK) {
    entry.kind = Entry::Kind::kLink;
    entry.target = orEmpty(archive_entry_symlink(header));
  } else if (archive_entry_filetype(header) == AE_IFREG) {
    entry.executable = (archive_entry_perm(header) & S_IXUSR) != 0;
    entry.size = static_cast<uint64_t>(archive_entry_size(header));
  } else {
    throw Error("{} holds {}, which is not a file, folder or link; remove it", origin, entry.path);
  }
  return entry;
}

}  // namespace

// The program stays in the C locale, where libarchive passes names through as bytes, with a warning. In a UTF-8 locale
// it would normalise them.
void readTar(const File& input, const std::string& origin, const Visitor& visitor) {
  const std::unique_ptr<archive, decltype(&archive_read_free)> reader(archive_read_new(), archive_read_free);
  const auto check = [&](la_ssize_t result) {
    if (result < 0 && result != ARCHIVE_WARN) {
      throw Error("cannot read {} as a tar archive: {}", origin, orEmpty(archive_error_string(reader.get())));
    }
    return result;
  };
  for (const auto support :
       {archive_read_support_format_tar, archive_read_support_filter_bzip2, archive_read_support_filter_gzip,
        archive_read_support_filter_xz, archive_read_support_filter_zstd}) {
    check(support(reader.get()));
  }
  check(archive_read_open_fd(reader.get(), input.descriptor(), kBlockSize));

  std::string buffer(kBlockSize, '\0');
  const Content content = [&] {
    throwIfInterrupted();
    const la_ssize_t count = archive_read_data(reader.get(), buffer.data(), buffer.size());
    check(count < 0 ? ARCHIVE_FATAL : count);
    return std::string_view(buffer.data(), static_cast<size_t>(count));
  };

  uint64_t entries = 0;
  uint64_t bytes = 0;
  for (archive_entry* header = nullptr; check(archive_read_next_header(reader.get(), &header)) != ARCHIVE_EOF;) {
    throwIfInterrupted();
    const Entry entry = toEntry(header, origin);
    bytes += entry.size;
    if (++entries > kEntryLimit || bytes > kSizeLimit) {
      throw Error("{} is over the limit of {} files or {} GiB for a source tree", origin, kEntryLimit,
                  kSizeLimit >> 30);
    }
    visitor(entry, content);
  }
}

}  // namespace berth::release

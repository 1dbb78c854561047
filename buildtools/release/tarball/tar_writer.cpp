#include "buildtools/release/tarball/tar_writer.hpp"

#include <archive.h>
#include <archive_entry.h>

#include "common/error.hpp"

namespace berth::release {
namespace {

constexpr int kBlockSize = 256 << 10;
constexpr int kRecordSize = 10240;

}  // namespace

TarWriter::TarWriter(Compressor& output, std::string topFolder, int64_t time)
    : output_(output), topFolder_(std::move(topFolder)), time_(time), writer_(archive_write_new(), archive_write_free) {
  // GNU's format stores names of any length as bytes, with no character set to convert.
  check(archive_write_set_format_gnutar(writer_.get()));
  check(archive_write_set_bytes_per_block(writer_.get(), kBlockSize / kRecordSize * kRecordSize));
  check(archive_write_set_bytes_in_last_block(writer_.get(), kRecordSize));
  const auto deliver = [](archive*, void* context, const void* bytes, size_t size) -> la_ssize_t {
    auto* self = static_cast<TarWriter*>(context);
    try {
      if (!self->isAbandoned_) {
        self->output_.write({static_cast<const char*>(bytes), size});
      }
      return static_cast<la_ssize_t>(size);
    } catch (...) {
      self->outputFailure_ = std::current_exception();
      return -1;
    }
  };
  check(archive_write_open(writer_.get(), this, nullptr, deliver, nullptr));
  add({.kind = Entry::Kind::kFolder}, contentOf({}));
}

// libarchive flushes even a writer that was not finished.
TarWriter::~TarWriter() {
  isAbandoned_ = true;
  writer_.reset();
}

void TarWriter::check(int64_t result) const {
  if (outputFailure_) {
    std::rethrow_exception(outputFailure_);
  }
  if (result < 0) {
    const char* reason = archive_error_string(writer_.get());
    throw Error("cannot write the tarball: {}", reason != nullptr ? reason : "libarchive gives no reason");
  }
}

void TarWriter::add(const Entry& entry, const Content& content) {
  const std::unique_ptr<archive_entry, decltype(&archive_entry_free)> header(archive_entry_new(), archive_entry_free);
  archive_entry_set_pathname(header.get(), fmt::format("{}/{}", topFolder_, entry.path).c_str());
  archive_entry_set_mtime(header.get(), time_, 0);
  archive_entry_set_uname(header.get(), "root");
  archive_entry_set_gname(header.get(), "root");
  if (entry.kind == Entry::Kind::kFolder) {
    archive_entry_set_mode(header.get(), AE_IFDIR | 0775);
  } else if (entry.kind == Entry::Kind::kLink) {
    archive_entry_set_mode(header.get(), AE_IFLNK | 0777);
    archive_entry_set_symlink(header.get(), entry.target.c_str());
  } else {
    archive_entry_set_mode(header.get(), AE_IFREG | (entry.executable ? 0775 : 0664));
    archive_entry_set_size(header.get(), static_cast<la_int64_t>(entry.size));
  }
  check(archive_write_header(writer_.get(), header.get()));
  forEachBlock(content,
               [&](std::string_view block) { check(archive_write_data(writer_.get(), block.data(), block.size())); });
}

void TarWriter::finish() {
  check(archive_write_close(writer_.get()));
  output_.finish();
}

}  // namespace berth::release

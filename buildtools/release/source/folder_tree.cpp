#include "buildtools/release/source/folder_tree.hpp"

#include <fcntl.h>

#include <algorithm>

#include "common/error.hpp"
#include "common/interrupt.hpp"

namespace berth::release {

std::vector<Entry> FolderTree::entries() const {
  std::vector<Entry> result;
  const size_t prefix = (folder_ / "").native().size();
  for (auto file = fs::recursive_directory_iterator(folder_); file != fs::end(file); ++file) {
    if (file->path().filename() == omitted_) {
      file.disable_recursion_pending();
      continue;
    }
    Entry entry{.path = file->path().native().substr(prefix)};
    const fs::file_status status = file->symlink_status();
    if (fs::is_symlink(status)) {
      entry.kind = Entry::Kind::kLink;
      entry.target = fs::read_symlink(file->path());
    } else if (fs::is_directory(status)) {
      entry.kind = Entry::Kind::kFolder;
      entry.path += '/';  // git sorts a folder as if it ended in a slash
    } else if (fs::is_regular_file(status)) {
      entry.executable = (status.permissions() & fs::perms::owner_exec) != fs::perms::none;
      entry.size = file->file_size();
    } else {
      throw Error("{} is not a file, folder or link, so it cannot ship; remove it", entry.path);
    }
    result.push_back(std::move(entry));
  }
  std::ranges::sort(result, {}, &Entry::path);
  return result;
}

void FolderTree::visit(const Visitor& visitor) {
  std::string buffer(size_t{256} << 10, '\0');
  for (Entry& entry : entries()) {
    if (entry.kind == Entry::Kind::kFolder) {
      entry.path.pop_back();
    }
    if (entry.kind != Entry::Kind::kFile) {
      visitor(entry, contentOf({}));
      continue;
    }
    const File file(folder_ / entry.path, O_RDONLY);
    visitor(entry, [&] {
      throwIfInterrupted();
      return file.read(buffer);
    });
  }
}

}  // namespace berth::release

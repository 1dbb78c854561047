// The reads and writes on all Lustre mounts, from the client's statistics.
#include "common/error.hpp"
#include "daemons/plugins/boundary.hpp"
#include "daemons/plugins/gatherers/kernel_files.hpp"

namespace berth::plugins {
namespace {

// A line is "read_bytes COUNT samples [bytes] MIN MAX SUM", and is absent until the first read.
void readMount(const fs::path& mount, berth_take_counter* take, void* sink) {
  const std::string text = readFile(mount / "stats");
  if (!lineAfter(text, "snapshot_time")) {
    throw Error("{} is not a file of Lustre's statistics", (mount / "stats").native());
  }
  for (const auto& [word, calls, bytes] :
       {std::tuple("read_bytes", BERTH_READS, BERTH_BYTES_READ), {"write_bytes", BERTH_WRITES, BERTH_BYTES_WRITTEN}}) {
    const std::string_view line = lineAfter(text, word).value_or("");
    for (const berth_counter& counter : {berth_counter{mount.c_str(), calls, numberAt(line, 0), 0},
                                         berth_counter{mount.c_str(), bytes, numberAt(line, 5), 0}}) {
      take(sink, &counter);
    }
  }
}

// Lustre 2.12 moved the files to debugfs, which only root can list.
void readCounters(const char* root, berth_take_counter* take, void* sink) {
  const fs::path older = fs::path(root) / "proc/fs/lustre/llite";
  const fs::path newer = fs::path(root) / "sys/kernel/debug/lustre/llite";
  for (const fs::path& folder : {older, newer}) {
    std::vector<fs::path> mounts = entriesOf(folder);
    std::erase_if(mounts, [](const fs::path& mount) { return !fs::exists(mount / "stats"); });
    for (const fs::path& mount : mounts) {
      readMount(mount, take, sink);
    }
    if (!mounts.empty()) {
      return;
    }
  }
  throw Error("there is no Lustre mount in {} or {}", older.native(), newer.native());
}

}  // namespace
}  // namespace berth::plugins

const struct berth_plugin berth_plugin = {.api = BERTH_API_CURRENT,
                                          .read_counters = berth::plugins::exported<berth::plugins::readCounters>};

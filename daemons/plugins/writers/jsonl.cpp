// Appends job records to a file, one to a line. It is opened for each call, so that it can be rotated.
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "common/error.hpp"
#include "common/file.hpp"
#include "common/text.hpp"
#include "daemons/plugins/boundary.hpp"

namespace berth::plugins {
namespace {

// A call that was cut short has left some of these records at the file's end, and perhaps part of one.
void writeJobs(const char* location, const char* const* jobs, size_t count) {
  const std::vector<std::string_view> records(jobs, jobs + count);
  File file(location, O_RDWR | O_CREAT | O_APPEND, 0640);
  const uint64_t size = fs::file_size(location);
  uint64_t length = 1;
  for (const std::string_view record : records) {
    length += record.size() + 1;
  }
  std::string buffer(std::min(size, length), '\0');
  std::vector<std::string> lines = splitFields(file.readAt(size - buffer.size(), buffer), '\n');
  const std::string unfinished = lines.back();
  lines.pop_back();

  const std::set<std::string_view> written(lines.begin(), lines.end());
  std::string text;
  for (const std::string_view record : records) {
    if (!written.contains(record)) {
      text.append(record).push_back('\n');
    }
  }
  file.write(text.starts_with(unfinished) ? text.substr(unfinished.size()) : "\n" + text);
  file.sync();
  file.close();
  if (size == 0) {
    syncPath(fs::path(location).parent_path());
  }
}

}  // namespace
}  // namespace berth::plugins

const struct berth_plugin berth_plugin = {.api = BERTH_API_CURRENT,
                                          .write_jobs = berth::plugins::exported<berth::plugins::writeJobs>};

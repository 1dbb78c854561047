#include "daemons/commands/accounting/archive.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "common/status_line.hpp"
#include "common/text.hpp"
#include "daemons/commands/accounting/history.hpp"
#include "daemons/model/named_jobs.hpp"

namespace berth::commands {
namespace {

constexpr std::string_view kHeading = "berth-archive ";
constexpr std::string_view kFormat = "1\n";

// As in 12months, 90days and 48hours. A bare number is months, of 30 days.
Seconds parseAge(std::string_view text) {
  const size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  const std::string unit = toLower(text.substr(digits));
  for (const auto& [name, hours] :
       {std::pair<std::string_view, Seconds>("months", 30 * 24), {"days", 24}, {"hours", 1}}) {
    if (digits > 0 && name.starts_with(unit)) {
      return parseCount(text.substr(0, digits)) * hours * 3600;
    }
  }
  throw Error("write PurgeJobAfter as 12months, 90days or 48hours");
}

// Returns what it has written.
std::vector<Bookmark> dump(Client& client, Time before, const File& file) {
  std::vector<Bookmark> written;
  file.write(fmt::format("{}{}", kHeading, kFormat));
  Client forSteps;
  Activity activity("Writing records");
  forEachPage(client, {{.until = before}, ListJobs::Source::kHistory, {.details = true}}, [&](JobPage page) {
    activity.advance(page.jobs.size());
    ArchiveBlock block;
    std::deque<Job> jobs;
    for (Packed<Job>& packed : page.jobs) {
      if (Job job = packed.open(); job.ended <= before && job.reason != Reason::kDamaged) {
        written.push_back(Bookmark::of(job));
        block.jobs.push_back(std::move(packed));
        jobs.push_back(std::move(job));
      }
    }
    // The steps come first, in blocks of their own, since one job can have millions.
    const std::vector<StepRecord> steps = fetchSteps(forSteps, jobs);
    for (const auto some : std::views::chunk(steps, 4096)) {
      file.write(framed(encode(ArchiveBlock{.steps = {some.begin(), some.end()}})));
    }
    file.write(block.jobs.empty() ? "" : framed(encode(block)));
  });
  file.write(framed(""));
  return written;
}

// Returns how many have gone.
uint64_t purge(Client& client, const std::vector<Bookmark>& records) {
  Activity activity("Purging records", records.size());
  uint64_t purged = 0;
  for (const auto some : std::views::chunk(records, Purge::kLimit)) {
    purged += parseNumber(client.ask<Done>(Purge{{some.begin(), some.end()}}).text).value_or(0);
    activity.advance(some.size());
  }
  return purged;
}

// Nothing is purged before the file is durable under its name.
void dumpAndPurge(const fs::path& folder, Seconds age) {
  Client client;
  client.ask<Done>(Purge());  // whether this user may
  const Time before = std::max<Time>(currentTime() - static_cast<Time>(age), 1);
  const fs::path path = folder / fmt::format("jobs-until-{}.archive", formatTime(before, "%Y%m%dT%H%M%S"));
  const fs::path draft = path.native() + ".part";
  File file(draft, O_WRONLY | O_CREAT | O_EXCL, 0640);
  std::vector<Bookmark> records;
  try {
    records = dump(client, before, file);
    file.sync();
    file.close();
    if (!records.empty() && ::link(draft.c_str(), path.c_str()) != 0) {
      throw systemError("make", path.native());
    }
  } catch (...) {
    ::unlink(draft.c_str());
    throw;
  }
  ::unlink(draft.c_str());
  syncPath(folder);
  if (records.empty()) {
    fmt::print("No job ended before {}.\n", formatTime(before));
    return;
  }
  fmt::print("{} has {} records.\n", path.native(), records.size());
  const uint64_t purged = purge(client, records);
  fmt::print("Purged {}{}.\n", purged, purged == records.size() ? "" : "; jobs in the queue still need the others");
}

void readArchive(const std::string& name, const std::function<void(Job, std::span<const StepRecord>)>& take) {
  const File file(name, O_RDONLY);
  std::string heading(kHeading.size() + kFormat.size(), '\0');
  if (!file.read(heading).starts_with(kHeading) || !heading.ends_with(kFormat)) {
    throw Error("{} is {}", name,
                heading.starts_with(kHeading) ? "of a newer format; read it with the Berth that wrote it"
                                              : "not from `sacctmgr archive dump`");
  }
  FrameReader reader(kReplyLimit);
  std::vector<StepRecord> steps;
  while (true) {
    std::optional<std::string_view> frame;
    ArchiveBlock block;
    std::vector<Job> jobs;
    try {
      frame = readFrame(file, reader);
      block = frame ? decode<ArchiveBlock>(*frame) : throw Error("it is cut short");
      jobs.append_range(std::views::transform(block.jobs, &Packed<Job>::open));
    } catch (const Error& error) {
      throw Error("{} is damaged: {}", name, error.what());
    }
    if (frame->empty()) {
      return;
    }
    steps.append_range(std::views::as_rvalue(block.steps));
    for (Job& job : jobs) {
      const auto own = std::ranges::equal_range(steps, job.attempt(), {}, &StepRecord::attempt);
      take(std::move(job), own);
    }
    steps.resize(jobs.empty() ? steps.size() : 0);
  }
}

}  // namespace

void archiveRecords(const Arguments& words) {
  if (words.empty() || toLower(words[0]) != "dump") {
    throw UsageError("archive takes dump; to read an archive, give it to `sacct --file` or `sreport --file`");
  }
  fs::path folder = ".";
  std::optional<Seconds> age;
  for (const std::string_view word : std::views::drop(words, 1)) {
    const std::string key = oneOf(word.substr(0, word.find('=')), {"directory", "purgejobafter", "jobs", "steps"});
    const std::string_view value = word.substr(word.find('=') + 1);
    folder = key == "directory" ? value : folder;
    age = key == "purgejobafter" ? parseAge(value) : age;
  }
  if (!age) {
    throw UsageError("say which records are old, as in PurgeJobAfter=12months");
  }
  dumpAndPurge(folder, *age);
}

void readArchives(const Words& files, const JobFilter& filter,
                  const std::function<void(Job, std::span<const StepRecord>)>& take) {
  Activity activity("Reading records");
  const NamedJobs named(filter.jobs);
  std::set<Attempt> seen;
  for (const std::string& name : files) {
    readArchive(name, [&](Job job, std::span<const StepRecord> steps) {
      activity.advance();
      const bool isWanted = job.ended >= filter.since && filter.passes(job) && (filter.jobs.empty() || named.has(job));
      if (isWanted && (files.size() == 1 || seen.insert(job.attempt()).second)) {
        take(std::move(job), steps);
      }
    });
  }
}

Flag archiveFlag(Words& files) {
  return {"file", 'f', "ARCHIVE,...", "Read these archives, in place of the database",
          [&](const std::string& value) { files.append_range(split(value, ',')); }};
}

}  // namespace berth::commands

#pragma once

#include "daemons/commands/show/job_query.hpp"

// An archive of job records is the line "berth-archive 1", and then ArchiveBlocks, each after its size as on a socket.
// The last is empty, so that a file which is cut short is known as such.
namespace berth::commands {

// `sacctmgr archive`, with the words after that.
void archiveRecords(const Arguments& words);

// Hands over each attempt that passes the filter once, with its steps, even if several of the files have it.
void readArchives(const Words& files, const JobFilter& filter,
                  const std::function<void(Job, std::span<const StepRecord>)>& take);

// --file
Flag archiveFlag(Words& files);

}  // namespace berth::commands

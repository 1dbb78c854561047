#pragma once

#include "common/file.hpp"
#include "daemons/host/process_tree.hpp"
#include "daemons/model/job_id.hpp"

// A keeper's record is one line: the job and the restart count, which the agent writes, and the session of the script,
// which the keeper adds. It need not be synced, since after a power cut the node's incarnation is another.
namespace berth::step {

struct KeeperRecord {
  Attempt attempt;
  Session session;
};

KeeperRecord readRecord(const File& record);
void writeRecord(const File& record, const Attempt& attempt);
void noteSession(const File& record, const Session& session);

}  // namespace berth::step

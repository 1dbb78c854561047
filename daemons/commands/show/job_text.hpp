#pragma once

#include "daemons/model/job.hpp"

// The words for a job's facts that several commands share.
namespace berth::commands {

struct JobRow {
  const Job* job = nullptr;
  Time now = 0;
  char unit = 0;  // of memory: K, M, G or T, or zero for the one that fits

  const Job* operator->() const { return job; }
  [[nodiscard]] const Request& request() const { return *job->request; }
  [[nodiscard]] const Shape& shape() const { return job->request->shape; }
  [[nodiscard]] Details details() const { return job->details.open(); }

  // What it has, or else what it asks for.
  [[nodiscard]] std::string group() const;
  [[nodiscard]] uint64_t cpus() const;
  [[nodiscard]] uint64_t nodes() const { return job->run ? job->run->shares.size() : shape().fewestNodes(); }
  [[nodiscard]] const std::string& partition() const { return job->run ? job->run->partition : request().partitions; }
  [[nodiscard]] std::string nodeList() const { return job->run ? nodeListOf(job->run->shares) : ""; }
  [[nodiscard]] std::string heldTres(bool isAlphabetical = false) const;
  [[nodiscard]] std::string wantedTres(bool isAlphabetical = false) const;
  [[nodiscard]] uint64_t leastCpus() const;     // on a node
  [[nodiscard]] Megabytes leastMemory() const;  // for a node or a CPU, whichever it names
  [[nodiscard]] Megabytes wantedMemory() const;
  [[nodiscard]] std::string memoryText(Megabytes memory) const;
  [[nodiscard]] std::string gresPerNode() const;

  // Zero where it is not known.
  [[nodiscard]] Time start() const { return job->run ? job->run->start : job->ended; }
  [[nodiscard]] Time expectedEnd() const;
  [[nodiscard]] Time eligible() const { return job->eligible(); }
  [[nodiscard]] Time expectedStart() const;
  [[nodiscard]] Seconds suspended() const;

  [[nodiscard]] int64_t priority() const { return job->priority; }
  // The job that last preempted this attempt; empty if none has.
  [[nodiscard]] std::string preemptor() const;
  [[nodiscard]] std::string licenses() const { return formatGres(request().licenses); }
  [[nodiscard]] std::string expectedNodes() const { return job->outlook ? job->outlook->nodes : ""; }
  [[nodiscard]] std::string exitCode() const;
  [[nodiscard]] std::string file(size_t stream) const;
};

// As CODE:SIGNAL.
std::string formatExitCode(int status);
std::string orNull(const std::string& text);
std::string timeOr(Time time, std::string_view otherwise);
std::string limitText(Seconds limit, std::string (*format)(Seconds));

}  // namespace berth::commands

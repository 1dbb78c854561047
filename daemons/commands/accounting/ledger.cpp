#include "daemons/commands/accounting/ledger.hpp"

#include "common/error.hpp"
#include "common/text.hpp"

namespace berth::commands {
namespace {

constexpr std::string_view kGres = "gres/";

uint64_t amountOf(std::string_view resource, const Resources& held) {
  if (resource.starts_with(kGres)) {
    return held.count({std::string(resource.substr(kGres.size()))});
  }
  if (resource == "node") {
    return 1;
  }
  return resource == "cpu" ? held.cpus.size() : held.memory;
}

}  // namespace

void UsageLedger::Total::add(const Total& other) {
  held.resize(other.held.size());
  std::ranges::transform(held, other.held, held.begin(), std::plus());
  joules = other.joules ? joules.value_or(0) + *other.joules : joules;
  jobs += other.jobs;
}

UsageLedger::UsageLedger(Time since, Time until, Words resources)
    : since_(since), until_(until), resources_(std::move(resources)) {
  for (const std::string& name : resources_) {
    if (name != "cpu" && name != "mem" && name != "node" && !name.starts_with(kGres)) {
      throw Error("'{:.80}' is not cpu, mem, node or gres/NAME", printable(name));
    }
  }
}

// Time spent suspended is taken as spread over the run.
void UsageLedger::add(const Job& job, Time now) {
  if (!job.run) {
    return;
  }
  const Run& run = *job.run;
  const Time end = std::max(job.ended != 0 ? job.ended : now, run.start);
  const Time inside = std::min(end, until_) - std::max(run.start, since_);
  if (end == run.start ? end < since_ || end >= until_ : inside <= 0) {
    return;
  }
  const double part = end == run.start ? 1 : static_cast<double>(inside) / static_cast<double>(end - run.start);
  Total& total = totals_[{job.request->account, job.request->user.name}];
  total.held.resize(resources_.size());
  for (const Share& share : run.shares) {
    for (size_t i = 0; i < resources_.size(); ++i) {
      total.held[i] += part * static_cast<double>(job.elapsed(now) * amountOf(resources_[i], share.resources));
    }
  }
  if (const std::optional<uint64_t> energy = run.used ? run.used->nodes.energy : std::nullopt) {
    total.joules = total.joules.value_or(0) + (part * static_cast<double>(*energy) / 1e6);
  }
  ++total.jobs;
}

}  // namespace berth::commands

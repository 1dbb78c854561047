#include "daemons/scheduler/search/within_limits.hpp"

#include "daemons/scheduler/search/earliest.hpp"

namespace berth::sched {

bool isWithinLimits(State& state, const Quest& quest, const Applicant& applicant, const Choices& choices) {
  const Usage usage = usageOf(choices, state.machine);
  // A cap that was lowered after the submission does not bar the least that the job needs.
  const auto isOverCap = [&](Measure measure) {
    const std::optional<Cap> cap = applicant.payer.capOnEachJob(measure);
    if (!cap || usage.at(measure) <= cap->most) {
      return false;
    }
    const Choices smallest = fitOnIdle(state, quest.demand, poolsOf(state, quest.demand), true).value_or(choices);
    return usage.at(measure) > usageOf(smallest, state.machine).at(measure);
  };
  return applicant.payer.gateAgainst(usage, applicant.rank, quest.view, state.now + quest.length) == nullptr &&
         !isOverCap(kCpus) && !isOverCap(kGpus);
}

std::optional<Choices> fitWithinLimits(State& state, const Quest& quest, const Applicant& applicant, const Plan* own) {
  std::optional<Choices> choices = fitNow(state, quest, true);
  const auto isOver = [&] { return choices && !isWithinLimits(state, quest, applicant, *choices); };
  if (!isOver()) {
    return choices;
  }
  choices = fitNow(state, {quest.demand, quest.length, quest.view, true}, false);
  if (isOver() && own != nullptr && !own->choices.empty()) {
    choices = fitNow(state, {quest.demand.pinnedTo(own->choices), quest.length, quest.view}, false);
  }
  return isOver() ? std::nullopt : std::move(choices);
}

Plan planWithinLimits(State& state, const Quest& quest, const Applicant& applicant) {
  Plan made = planEarliest(state, quest);
  if (isWithinLimits(state, quest, applicant, made.choices)) {
    return made;
  }
  const Choices smallest = fitOnIdle(state, quest.demand, poolsOf(state, quest.demand), false).value_or(made.choices);
  return isWithinLimits(state, quest, applicant, smallest)
             ? planEarliest(state, {quest.demand.pinnedTo(smallest), quest.length, quest.view})
             : Plan();
}

}  // namespace berth::sched

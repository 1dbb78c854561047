#include "tests/daemons/policy/world.hpp"

#include <algorithm>

#include "common/text.hpp"
#include "daemons/commands/control/scontrol_update.hpp"
#include "daemons/commands/submit/job_options.hpp"
#include "daemons/controller/core/listing.hpp"

namespace berth::test {

World::World(const std::string& configuration, Time start)
    : configuration_(configuration),
      start_(start),
      rig_(Config::parse(configuration, "test"), store_, start,
           {.onStart =
                [this](const Job& job) {
                  starts.push_back({now(), job.id});
                  for (const Share& share : job.run->shares) {
                    starts.back().shares += fmt::format("{}:{} ", share.node, share.resources.cpus.text());
                  }
                  if (onStart) {
                    onStart(job);
                  }
                  return runs_.at(job.family());
                },
            .onRound = [this] { store_.commit(); }}) {
  settle();
}

// Each user's group is the first letter of their name.
Reply World::call(const Call::Body& body, const std::string& user) {
  const auto uid = static_cast<uint32_t>(user == "root" ? 0 : 1000 + (std::hash<std::string>()(user) % 1'000'000));
  Reply reply = rig_.call({{uid, uid, user, user.substr(0, 1)}, {user.substr(0, 1)}}, body);
  if (const auto* refusal = std::get_if<Refusal>(&reply)) {
    throw Error("{}", refusal->message);
  }
  if (const auto* done = std::get_if<Done>(&reply); done != nullptr && !done->problems.empty()) {
    throw Error("{}", done->problems[0]);
  }
  if (!std::holds_alternative<Submit>(body)) {
    settle();
  }
  return reply;
}

JobId World::submit(const std::string& flags, const std::string& user, Seconds run) {
  commands::JobOptions options{{.request = {.isBatch = true}}};
  parseFlags(commands::flagsFor(options, commands::kSbatch), {}, split(flags, ' '));
  options.job.token = std::to_string(++tokens_);
  options.job.array = options.array.empty() ? std::nullopt : std::optional(ArrayPart::parse(options.array));
  const JobId id = std::get<Submitted>(call(options.job, user)).job;
  runs_[id] = run;
  settle();
  return id;
}

std::string World::update(const std::string& words) {
  return std::get<Done>(call(commands::parseUpdate(split(words, ' ')))).text;
}

std::string World::reserve(const std::string& words) {
  ChangeReservation change =
      commands::parseReservation(split("reservation " + words, ' ')).value_or(ChangeReservation());
  change.action = ChangeReservation::Action::kCreate;
  return std::get<Done>(call(change)).text;
}

void World::setParty(PartyKind kind, const std::string& name, const std::string& settings) {
  call(ChangeParties{ChangeParties::Action::kAdd, {{kind, name, split(settings, ' ')}}});
}

void World::settle() {
  rig_.settle();
  if (onSettled) {
    onSettled();
  }
}

void World::pass(Time seconds) {
  for (const Time end = now() + seconds; now() < end;) {
    rig_.advance(std::min(end, std::max(rig_.nextEvent(), now() + 1)));
    settle();
  }
}

void World::restart() {
  store_.rollBack();
  rig_.restart(Config::parse(configuration_, "test"));
  settle();
}

Job World::job(JobId id) {
  const Job* found = cluster().findJob(id);
  return found != nullptr ? controller::shown(cluster(), *found, {.start = true, .terms = true})
                          : store_.outcomeOf(id).value_or(Job());
}

std::string World::state(JobId id) {
  const Job found = job(id);
  return std::string(found.state == JobState::kPending ? nameOf(found.reason) : nameOf(found.shownState()));
}

std::string World::nodes(JobId id) {
  const Job found = job(id);
  return found.run ? nodeListOf(found.run->shares) : "";
}

std::string World::why(JobId id) { return std::get<Done>(call(Explain{{id}})).text; }

Time World::startOf(JobId id) {
  const auto found = std::ranges::find(starts, id, &Event::job);
  return found == starts.end() ? -1 : found->time - start_;
}

}  // namespace berth::test

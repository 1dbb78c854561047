// Usage: fill-history DATABASE COUNT
//
// Adds a year of ended jobs from 1,000 users to an SQLite job database. A tenth are user 1000's, a tenth have a step,
// and one in a thousand runs for a week.
#include <random>

#include "daemons/store/store.hpp"

int main(int count, char** words) {
  using namespace berth;
  constexpr Time kDay = 86400;
  try {
    const uint64_t jobs = parseCount(count == 3 ? words[2] : "");
    Store store(openSqlite(words[1]));
    std::mt19937_64 random(jobs);
    const Time first = currentTime() - (373 * kDay);
    for (JobId id = 1; id <= jobs; ++id) {
      const auto uid = static_cast<uint32_t>(1000 + (random() % 10 == 0 ? 0 : random() % 1000));
      const std::string name = "user" + std::to_string(uid);
      const Time submitted = first + static_cast<Time>(id * 365 * kDay / jobs);
      const Time ended = submitted + (id % 1000 == 0 ? 7 * kDay : static_cast<Time>(random() % 7200));
      const auto some = [&] { return Extent{random() % (1U << 30), random() % (1U << 30)}; };
      const Consumption used{random() % (1U << 30), 5000, {1, some(), some(), some(), {}, some(), some()}, some()};
      const Job job{.id = id,
                    .name = "run" + std::to_string(id % 100),
                    .request = Interned(Request{
                        {uid, uid, name, name}, "main", "account" + std::to_string(uid % 50), {}, 7200, 0, true}),
                    .details = pack(Details{
                        .workFolder = "/home/" + name, .submitHost = "login1", .command = "/home/" + name + "/job.sh"}),
                    .submitted = submitted,
                    .ended = ended,
                    .state = JobState::kCompleted,
                    .run = Run{.partition = "main",
                               .start = submitted,
                               .shares = {{"node1", 1, Resources::numbered(4, 4096, {}), true}},
                               .stepsStarted = id % 10 == 0 ? 1U : 0U,
                               .script = used,
                               .used = used}};
      store.archive(job, true);
      if (job.run->stepsStarted > 0) {
        store.archiveStep(
            {job.attempt(), 0, "solver", submitted, ended, JobState::kCompleted, 0, "node1", 1, 1, 4, used});
      }
      if (id % 200'000 == 0 || id == jobs) {
        store.commit();
      }
    }
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "fill-history: %s\n", error.what());
    return 1;
  }
}

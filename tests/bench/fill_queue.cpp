// Usage: fill-queue COUNT
//
// Submits held jobs through the controller's socket, as sbatch would, but from many clients and with no process each.
#include "common/text.hpp"
#include "daemons/commands/client.hpp"
#include "daemons/commands/submit/job_options.hpp"

int main(int count, char** words) {
  using namespace berth;
  using namespace berth::commands;
  constexpr uint64_t kClients = 64;
  try {
    const uint64_t jobs = parseCount(count == 2 ? words[1] : "");
    std::vector<Client> clients(kClients);
    JobOptions options{{.request = {.isBatch = true}, .isHeld = true}};
    options.job.details = {.command = fs::absolute("job.sh"), .output = "/dev/null"};
    options.job.payload = {readFile("job.sh"), {}, pack(contextFor(options, kSbatch))};
    for (uint64_t job = 0; job < jobs + kClients; ++job) {
      Client& client = clients[job % kClients];
      if (job >= kClients) {
        client.receive<Submitted>();
      }
      if (job < jobs) {
        JobOptions next = options;
        complete(next, fmt::format("job{}", job));
        client.send(std::move(next.job));
      }
    }
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "fill-queue: %s\n", error.what());
    return 1;
  }
}

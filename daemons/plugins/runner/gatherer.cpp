// Reads a node's tasks and counters whenever a keeper asks. The keepers hold all that is known of their jobs.
#include <fcntl.h>
#include <unistd.h>

#include <list>

#include "common/error.hpp"
#include "daemons/host/call_watch.hpp"
#include "daemons/host/daemon.hpp"
#include "daemons/host/occupancy.hpp"
#include "daemons/plugins/runner/counter_ledger.hpp"
#include "daemons/plugins/runner/library.hpp"
#include "daemons/plugins/runner/roles.hpp"
#include "daemons/wire/calls.hpp"
#include "daemons/wire/connection.hpp"

namespace berth::plugins {
namespace {

// Moves a standard descriptor out of the way of a plugin that prints.
File takeStream(int descriptor) {
  File file = File::duplicate(descriptor, "a standard stream");
  ::dup2(File("/dev/null", O_RDWR).descriptor(), descriptor);
  return file;
}

class Gatherer {
 public:
  Gatherer() { listener_.pause(true); }

 private:
  struct Slot {
    const struct berth_plugin* plugin = nullptr;
    std::string problem;
  };

  struct Mark {
    double time = 0;
    uint64_t energy = 0;
  };

  void setUp(GathererSetup setup) {
    setup_ = std::move(setup);
    setup_.plugins.resize(slots_.size());
    tenancy_ = File(fs::path(setup_.ledgerFile).replace_filename(kTenancyFile), O_RDONLY | O_CREAT, 0600);
    try {
      ledger_ = decode<CounterLedger>(readFile(setup_.ledgerFile));
    } catch (const Error&) {
      ledger_ = {};  // the first since the boot
    }
    for (const Series series : kAllSeries) {
      if (const std::string& file = setup_.plugins[std::to_underlying(series)]; !file.empty()) {
        attempt(series, [&] { slotOf(series).plugin = &load(file); });
      }
    }
    readNode(kNodeSeries);
    if (setup_.nodeInterval > 0 && slotOf(Series::kEnergy).plugin != nullptr) {
      sampleNode();
    }
    listener_.pause(false);
  }

  Slot& slotOf(Series series) { return slots_.at(std::to_underlying(series)); }

  // The agent hears of each change between working and failing.
  bool attempt(Series series, const std::function<void()>& call) {
    std::string problem;
    ++watch_->calls;
    watch_->callee = only(series);
    try {
      call();
    } catch (const Error& error) {
      problem = error.what();
    }
    watch_->callee = 0;
    if (problem != std::exchange(slotOf(series).problem, problem)) {
      agent_.send(encode(GathererNews{series, problem}));
    }
    return problem.empty();
  }

  SeriesSet readNode(SeriesSet wanted) {
    const auto take = [](void* sink, const berth_counter* counter) {
      static_cast<std::vector<Counter>*>(sink)->push_back(
          {counter->source, counter->quantity, counter->value, counter->range});
    };
    // A job may have ended while no gatherer answered, or with its keeper.
    std::erase_if(ledger_.tenants, [&](const Tenant& tenant) {
      return !isOccupiedBy(tenancy_.descriptor(), static_cast<uid_t>(tenant.attempt.job));
    });
    SeriesSet read = 0;
    for (const Series series : kAllSeries) {
      const struct berth_plugin* plugin = slotOf(series).plugin;
      std::vector<Counter> counters;
      const auto call = [&] {
        require(plugin->read_counters(setup_.counterRoot.c_str(), take, &counters));
        require(counters.empty() ? "it has no counters" : nullptr);
      };
      if (has(wanted & kNodeSeries, series) && plugin != nullptr && attempt(series, call)) {
        ledger_.take(counters);
        read |= only(series);
      }
    }
    return read;
  }

  TaskReading readTask(const berth_task& task) {
    berth_usage usage{};
    ++watch_->calls;
    require(slotOf(Series::kTask).plugin->read_task("/", &task, &usage));
    return {usage.user_microseconds, usage.system_microseconds, usage.resident_bytes, usage.virtual_bytes,
            usage.major_faults,      usage.bytes_read,          usage.bytes_written,  usage.megahertz};
  }

  void readTasks(const Gather& request, Gathered& answer) {
    for (const auto& [roots] : request.tasks) {
      answer.tasks.push_back(readTask({request.parent, roots.data(), roots.size(), nullptr}));
    }
    if (!request.cgroup.empty()) {
      answer.cgroup = readTask({.cgroup = request.cgroup.c_str()});
    }
    answer.series |= only(Series::kTask);
  }

  Gathered answerTo(const Gather& request) {
    Gathered answer;
    if ((request.series & kNodeSeries) != 0) {
      answer.series = readNode(request.series);
      const Tenant tenant = ledger_.attend(request, has(answer.series, Series::kEnergy));
      answer.node = ledger_.totals;
      answer.jobEnergy = tenant.energy;
      answer.timesShared = tenant.timesShared;
      // First, or the next gatherer could hand out the same joules again.
      publishFile(setup_.ledgerFile, encode(ledger_), 0600);
    }
    if (has(request.series, Series::kTask) && slotOf(Series::kTask).plugin != nullptr) {
      attempt(Series::kTask, [&] { readTasks(request, answer); });
    }
    for (const Series series : kAllSeries) {
      if (has(request.series & ~answer.series, series) && answer.problem.empty()) {
        const std::string& problem = slotOf(series).problem;
        answer.problem = fmt::format("no {} figures: {}", kSeriesNames.at(std::to_underlying(series)),
                                     problem.empty() ? "the plugin is out of use; see the agent's log" : problem);
      }
    }
    return answer;
  }

  // A long interval has readings in between, so that no wrap is missed.
  void sampleNode() {
    const auto interval = static_cast<double>(setup_.nodeInterval);
    const bool isRead = readNode(only(Series::kEnergy)) != 0;
    const Mark now{loop::now(), ledger_.totals.energy};
    const auto wattsSince = [&](const Mark& mark) {
      return static_cast<uint64_t>(
          std::llround(static_cast<double>(now.energy - mark.energy) / 1e6 / (now.time - mark.time)));
    };
    if (isRead && first_.time == 0) {
      first_ = last_ = now;
    } else if (isRead && now.time - last_.time > interval - 0.01) {
      agent_.send(encode(GathererNews{
          .series = Series::kEnergy,
          .power = Power{wattsSince(last_), wattsSince(first_), (now.energy - first_.energy) / 1'000'000}}));
      last_ = now;
    }
    nodeTimer_.set(std::min(isRead ? last_.time + interval - now.time : interval, Gather::kLongestPause));
  }

  void admit(File socket) {
    const auto keeper = keepers_.emplace(keepers_.end());
    *keeper = std::make_unique<Connection>(
        std::move(socket), kCallLimit,
        Connection::Handlers{
            [this, keeper](std::string_view bytes) { (*keeper)->send(encode(answerTo(decode<Gather>(bytes)))); },
            [this, keeper](const std::string&) { keepers_.erase(keeper); }});
  }

  GathererSetup setup_;
  std::array<Slot, kAllSeries.size()> slots_;
  CounterLedger ledger_;
  File tenancy_;
  Mark first_;
  Mark last_;
  CallWatch watch_{takeStream(STDERR_FILENO)};
  std::list<std::unique_ptr<Connection>> keepers_;
  Connection agent_{takeStream(STDIN_FILENO),
                    kCallLimit,
                    {[this](std::string_view bytes) { setUp(decode<GathererSetup>(bytes)); },
                     [](const std::string&) { loop::stop(); }}};
  Listener listener_{takeStream(STDOUT_FILENO), [this](File socket) { admit(std::move(socket)); }};
  loop::Timer nodeTimer_{[this] { sampleNode(); }};
};

}  // namespace

void gather() {
  const Gatherer gatherer;
  loop::run();
}

}  // namespace berth::plugins

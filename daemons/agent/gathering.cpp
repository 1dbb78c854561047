#include "daemons/agent/gathering.hpp"

#include <csignal>

#include "common/error.hpp"
#include "common/text.hpp"
#include "daemons/host/log.hpp"
#include "daemons/host/plugin_files.hpp"
#include "daemons/host/process_tree.hpp"
#include "daemons/model/wait_status.hpp"
#include "daemons/wire/sockets.hpp"

namespace berth::agent {
namespace {

constexpr double kCheckInterval = 2.5;
constexpr int kChecksInHang = 2;
constexpr double kTimeLeftOut = 300;
constexpr double kRestartPause = 0.2;

}  // namespace

// Each problem is logged once.
void Gathering::report(const std::string& setting, const std::string& problem) {
  if (std::exchange(problems_[setting], problem) != problem) {
    problem.empty() ? log::info("{} works again", setting) : log::warning("{} gives nothing: {}", setting, problem);
  }
}

std::string Gathering::find(const std::string& setting, const Settings& settings) {
  try {
    return setting.empty() ? "" : findPlugin(setting, settings.pluginFolder);
  } catch (const std::runtime_error& error) {
    report(setting, error.what());
    return "";
  }
}

Metering Gathering::setUp(const Settings& settings, const Settings& local, const std::string& node) {
  names_ = {settings.taskGatherer, settings.energyGatherer, settings.networkGatherer, settings.filesystemGatherer};
  Metering metering{.defaults = settings.intervals,
                    .usesCgroup = settings.taskGatherer == "jobacct_gather/cgroup",
                    .gathererSocket = folder_ / "gatherer",
                    .profileFolder = settings.profileFolder,
                    .makesUserFolders = settings.profileFolder == local.profileFolder};
  metering.defaults.profiled = settings.profileWriter.empty() ? 0 : settings.profiledSeries;
  GathererSetup setup{{}, replaceAll(settings.counterRoot, "%n", node), folder_ / "counters", settings.nodeInterval};
  for (const Series series : kAllSeries) {
    const std::string& name = names_[std::to_underlying(series)];
    setup.plugins.push_back(find(name, settings));
    metering.series |= name.empty() ? 0 : only(series);
  }
  if (settings.profileWriter.empty() || settings.profileFolder.empty()) {
    metering.whyNoProfiles = "berth.conf needs AcctGatherProfileType and ProfileHDF5Dir";
  } else if (metering.profilePlugin = find(settings.profileWriter, settings); metering.profilePlugin.empty()) {
    metering.whyNoProfiles = problems_[settings.profileWriter];
  } else {
    metering.runner = pluginRunner();
  }
  if (process_ == 0 || leftOut_ != 0 || encode(setup) != encode(setup_)) {
    setup_ = std::move(setup);
    leftOut_ = 0;
    start();
  }
  return metering;
}

void Gathering::start() {
  stop();
  restarting_.cancel();
  if (std::ranges::all_of(names_, &std::string::empty)) {
    return;
  }
  GathererSetup setup = setup_;
  for (const Series series : kAllSeries) {
    if (has(leftOut_, series)) {
      setup.plugins[std::to_underlying(series)].clear();
    }
  }
  try {
    // It stays open here, so that keepers wait for the next gatherer.
    if (listener_.descriptor() < 0) {
      listener_ = listenLocally(folder_ / "gatherer", 0600);
    }
    watch_ = CallWatch();
    auto [ours, theirs] = socketPair();
    process_ = Process({{pluginRunner(), "gather"}, "/"}, {&theirs, &listener_, &watch_.file()}).release();
    connection_ = std::make_unique<Connection>(
        std::move(ours), kCallLimit,
        Connection::Handlers{[this](std::string_view bytes) { onNews(decode<GathererNews>(bytes)); },
                             [](const std::string&) {}});
    connection_->send(encode(setup));
    checking_.set(kCheckInterval);
  } catch (const Error& error) {
    report("the gatherer", error.what());
    restarting_.set(kCheckInterval);
  }
}

void Gathering::stop() {
  if (process_ != 0) {
    ::kill(-std::exchange(process_, 0), SIGKILL);
  }
  connection_.reset();
  checking_.cancel();
  power_.reset();
}

void Gathering::onNews(const GathererNews& news) {
  if (news.series == Series::kEnergy) {
    power_ = news.power;
    onPower_();
  }
  if (!news.power) {
    report(names_.at(std::to_underlying(news.series) % names_.size()), news.problem);
  }
}

void Gathering::onExit(pid_t child, int status) {
  if (child == process_) {
    onFailure("it crashed: " + describeStatus(status));
  }
}

void Gathering::checkForHang() {
  const uint32_t calls = watch_->calls;
  checksInCall_ = watch_->callee != 0 && calls == callsSeen_ ? checksInCall_ + 1 : 0;
  callsSeen_ = calls;
  if (checksInCall_ >= kChecksInHang) {
    onFailure(fmt::format("it hung for over {} s", kChecksInHang * kCheckInterval));
  } else {
    checking_.set(kCheckInterval);
  }
}

// The old process may never die, if it waits for a lost file system, so nothing waits for that.
void Gathering::onFailure(const std::string& how) {
  const SeriesSet culprit = watch_->callee;
  stop();
  checksInCall_ = 0;
  for (const Series series : kAllSeries) {
    if (has(culprit, series)) {
      report(names_[std::to_underlying(series)],
             fmt::format("{}; it is tried again every {} s, and after `scontrol reconfigure`", how, kTimeLeftOut));
      leftOut_ |= only(series);
      forgiving_.set(kTimeLeftOut);
    }
  }
  if (culprit == 0) {
    report("the gatherer", how + "; it is started again");
  }
  restarting_.set(culprit == 0 ? kRestartPause : 0);
}

}  // namespace berth::agent

#include <nlohmann/json.hpp>

#include "common/file.hpp"
#include "common/text.hpp"
#include "daemons/host/flags.hpp"
#include "daemons/host/places.hpp"
#include "daemons/model/config_options.hpp"
#include "daemons/simulator/page.hpp"

namespace berth::simulator {
namespace {

constexpr Usage kUsage{
    "berth simulate [OPTION]... TRACE.swf[.gz]\n\nReplays a trace through the controller's core. By default, the nodes "
    "are those of the trace's header.",
    "berth simulate KTH-SP2.swf --policy easy --json\n"
    "berth simulate KTH-SP2.swf --policy easy,sjbf,responsive --html policies.html\n"
    "berth simulate site.swf -f /etc/berth/berth.conf --set ReservationDepth=4"};

struct Options {
  Words policies;
  Words lines;
  std::string configFile;
  std::string page;
  bool isJson = false;
};

// Each later line overrules the earlier ones.
Config configFor(const Options& options, const Trace& trace, const std::string& policy) {
  std::string text;
  if (!options.configFile.empty()) {
    text = withUnixLines(readFile(options.configFile)) + "\n";
  }
  text += join(options.lines, "\n") + (policy.empty() ? "\n" : "\nSchedulerPolicy=" + policy + "\n");
  const auto lacks = [&](const char* key) { return !toLower(text).contains(key); };
  // A trace has its limits in seconds.
  text += options.configFile.empty() && lacks("timelimitunit") ? "TimeLimitUnit=1\n" : "";
  const auto parse = [&] {
    return Config::parse(text, options.configFile.empty() ? "--set" : options.configFile, readIncluded);
  };
  if (lacks("nodename") && (options.configFile.empty() || lacks("include"))) {
    if (trace.cpus + trace.nodes == 0) {
      throw Error(
          "the trace has no MaxProcs or MaxNodes in its header; give its nodes, as in --set 'NodeName=node[1-10] "
          "CPUs=16'");
    }
    text += nodesOf(trace) + "\n";
  }
  if (parse().partitions.empty()) {
    text += "PartitionName=main Nodes=ALL\n";
  }
  return parse();
}

nlohmann::ordered_json jsonOf(const Trace& trace, const Result& result) {
  uint64_t skipped = 0;
  for (const auto& [reason, count] : result.skipped) {
    skipped += count;
  }
  nlohmann::ordered_json json = {{"policy", result.name},
                                 {"jobs", result.outcomes.size()},
                                 {"mean_wait_s", result.meanWait},
                                 {"max_wait_s", result.maxWait},
                                 {"mean_bounded_slowdown", result.meanSlowdown},
                                 {"utilization", result.utilization},
                                 {"preemptions", result.preemptions},
                                 {"skipped", skipped},
                                 {"skipped_by_reason", result.skipped}};
  if (trace.commonLimit > 0) {
    json["common_limit_s"] = trace.commonLimit;
  }
  return json;
}

void print(const Trace& trace, const std::vector<Result>& results, bool isJson) {
  if (isJson) {
    nlohmann::ordered_json all;
    std::ranges::for_each(results, [&](const Result& result) { all.push_back(jsonOf(trace, result)); });
    fmt::print("{}\n", (results.size() == 1 ? all[0] : all).dump(2));
    return;
  }
  for (const Words& row : tableOf(results)) {
    fmt::print("{:10} {:>9} {:>12} {:>11} {:>22} {:>12}\n", row[0], row[1], row[2], row[3], row[4], row[5]);
  }
  for (const std::string& remark : remarksOn(trace, results)) {
    fmt::print("{}\n", remark);
  }
}

int run(const Arguments& arguments) {
  using Text = const std::string&;
  Options options;
  const Flags flags = {
      {"policy", 0, "NAME,...", "fairshare, easy, sjbf or responsive; several are compared",
       [&](Text value) { options.policies.append_range(split(value, ',')); }},
      {"config", 'f', "FILE", "A berth.conf", store(options.configFile)},
      {"set", 0, "Key=Value", "One more line for it", [&](Text value) { options.lines.push_back(value); }},
      {"json", 0, "", "Print JSON: an object, or for several policies a list", setTo(options.isJson)},
      {"html", 0, "FILE", "Also write a page with plots; by default it compares all four", store(options.page)}};
  const Arguments files = parseFlags(flags, kUsage, arguments);
  if (files.size() != 1) {
    throw UsageError("give one trace; see --help");
  }
  if (std::error_code absent; fs::equivalent(files[0], options.page, absent)) {
    throw UsageError("the page would take the place of the trace; give --html another name");
  }
  if (options.policies.empty()) {
    options.policies = options.page.empty() ? Words{""} : policyNames();
  }
  const Trace trace = Trace::load(files[0]);
  std::vector<Config> configs;
  for (const std::string& policy : options.policies) {
    configs.push_back(configFor(options, trace, policy.empty() ? "" : oneOf(policy, policyNames())));
  }
  std::vector<Result> results;
  for (const Config& config : configs) {
    results.push_back(replay(trace, config));
    results.back().name = config.settings.policy;
  }
  if (!options.page.empty()) {
    File::create(options.page, 0666).write(comparisonPage(fs::path(files[0]).filename(), trace, results));
  }
  print(trace, results, options.isJson);
  return 0;
}

}  // namespace
}  // namespace berth::simulator

int main(int count, char** words) {
  try {
    return berth::simulator::run({words + 1, words + count});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "berth simulate: error: %s\n", error.what());
    return 1;
  }
}

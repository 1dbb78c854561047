#include "daemons/agent/step/pmi_wire.hpp"
#include "daemons/commands/import/translation.hpp"
#include "daemons/commands/lsf/requirement.hpp"
#include "daemons/commands/pbs/resources.hpp"
#include "daemons/commands/show/table.hpp"
#include "daemons/commands/submit/script.hpp"
#include "daemons/model/host_list.hpp"
#include "daemons/model/job_environment.hpp"
#include "daemons/simulator/trace.hpp"
#include "daemons/wire/invitation.hpp"
#include "tests/fuzz/fuzzer.hpp"

// The first byte picks one of the small parsers.
void fuzz(const std::string& input) {
  using namespace berth;
  std::string text = input.substr(input.empty() ? 0 : 1);
  const std::vector<std::function<void()>> parsers = {
      [&] { promise(expandHosts(compressHosts(expandHosts(text))) == expandHosts(text)); },
      [&] { promise(ArrayPart::parse(ArrayPart::parse(text).text()).count == ArrayPart::parse(text).count); },
      [&] { Selector::parseList(text); },
      [&] { Dependency::parse(text); },
      [&] { parseGres(text); },
      [&] { parseLicenses(text); },
      [&] { promise(simulator::Trace::parse(text, "trace").jobs.at(0).run > 0); },
      [&] { satisfies({"a"}, text); },
      [&] { promise(parseDuration(formatDuration(parseDuration(text))) == parseDuration(text)); },
      [&] { promise(parseMemory(formatMemory(parseMemory(text))) == parseMemory(text)); },
      [&] { parseTime(text, 1'800'000'000, Tense::kFuture); },
      [&] { differsByTaskOrNode(text); },
      [&] { commands::Script::parse(text); },
      [&] { commands::Layout::parseShort(text); },
      [&] { commands::Layout::parseLong(text); },
      [&] { step::takePmiRequest(text, 1); },
      [&] { step::takePmiRequest(text, 2); },
      [&] { Invitation::parse(text); },
      [&] { Sampling::parseIntervals(text); },
      [&] { parseSeries(text); },
      [&] {
        Submit job;
        commands::PbsResources resources;
        resources.add(text);
        resources.applyTo(job);
      },
      [&] {
        Request request;
        commands::addRequirement(request, text, "MB");
      },
      [&] { commands::translateCondition(text, [](const std::string&) { return Words{"1"}; }); },
      [&] {
        Config::parse(
            commands::asConfig({commands::translate({"file", text}, [](const std::string&) { return "A=1"; })}), "");
      }};
  parsers[static_cast<unsigned char>(input[0]) % parsers.size()]();
}

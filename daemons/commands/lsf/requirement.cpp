#include "daemons/commands/lsf/requirement.hpp"

#include <cmath>

#include "common/text.hpp"
#include "daemons/commands/foreign/foreign.hpp"
#include "daemons/commands/foreign/submission.hpp"

namespace berth::commands {
namespace {

std::string withoutSpaces(std::string_view text) { return replaceAll(replaceAll(text, " ", ""), "\t", ""); }

// LSF's && binds more tightly than its ||.
void addSelection(Shape& shape, const std::string& text) {
  const bool isMixed = text.contains("&&") && text.contains("||");
  if (text.find_first_of("<>=!+*/") != std::string::npos || (isMixed && text.contains('('))) {
    if (text != "type==any" && text != "type==local") {
      refuse("select[" + text + "]", "it selects by features, joined by && and ||; ask for memory with rusage");
    }
  } else if (!text.empty()) {
    requireFeature(shape, "((" + replaceAll(replaceAll(text, "&&", "&"), "||", isMixed ? ")|(" : "|") + "))");
  }
}

void addUsage(Request& request, const std::string& item, const std::string& unit) {
  const Words sides = splitFields(item, '=');
  const Words value = splitFields(sides.back(), '/');
  const std::string scope = value.size() > 1 ? value[1] : "";
  const std::string& name = sides[0];
  if (sides.size() != 2 || item.contains('|') || name == "duration" || name == "decay" || name == "swp" ||
      name == "tmp" || name.starts_with("ngpus_excl") || name == "ngpus_shared" ||
      (!scope.empty() && scope != "host" && (name != "mem" || scope != "task"))) {
    refuse("rusage[" + item + "]", "it has mem, ngpus_physical and licences");
  }
  Shape& shape = request.shape;
  if (name == "mem" && scope == "task") {
    shape.memoryPerCpu = parseLsfSize(value[0], unit);
  } else if (name == "mem") {
    shape.memoryPerNode = parseLsfSize(value[0], unit);
  } else if (name == "ngpus_physical") {
    shape.gres = parseGres("gpu:" + value[0]);
  } else {
    request.licenses.append_range(parseLicenses(name + ":" + value[0]));
  }
}

void addSection(Request& request, const std::string& name, const std::string& text, const std::string& unit) {
  Shape& shape = request.shape;
  if (name == "select") {
    addSelection(shape, text);
  } else if (name == "rusage") {
    for (const std::string& item : split(replaceAll(text, ":", ","), ',')) {
      addUsage(request, item, unit);
    }
  } else if (name == "span" && text == "hosts=1") {
    shape.minNodes = shape.maxNodes = 1;
  } else if (name == "span" && text.starts_with("ptile=") && isNumber(text.substr(6))) {
    shape.tasksPerNode = parsePositive(text.substr(6));
  } else if (name == "affinity" && text.ends_with(')') && (text.starts_with("core(") || text.starts_with("thread("))) {
    shape.cpusPerTask = parsePositive(text.substr(text.find('(') + 1, text.size() - text.find('(') - 2));
    shape.usesWholeCores = text.starts_with("core");
  } else {
    refuse(fmt::format("{}[{}]", name, text),
           "it has select, rusage, span[hosts=1], span[ptile=N] and affinity[core(N)]");
  }
}

}  // namespace

Megabytes parseLsfSize(std::string_view text, const std::string& unit) {
  const size_t end = std::min(text.find_first_not_of("0123456789."), text.size());
  const std::string named = toUpper(trim(text.substr(end)));
  const std::string suffix = named.empty() ? toUpper(unit) : named;
  const size_t power = suffix.empty() || (suffix.size() > 1 && suffix.substr(1) != "B")
                           ? std::string::npos
                           : std::string_view("KMGT").find(suffix[0]);
  const std::optional<uint64_t> whole = parseNumber(text.substr(0, end));
  const double size = power == std::string::npos || end == 0
                          ? 0
                          : std::ldexp(whole ? static_cast<double>(*whole) : parseDecimal(text.substr(0, end)),
                                       (10 * static_cast<int>(power)) - 10);
  if (size <= 0 || size > static_cast<double>(kMemoryLimit)) {
    throw Error("'{:.80}' is not a size; write it as in 4000MB or 4GB", printable(text));
  }
  return static_cast<Megabytes>(std::ceil(size));
}

// A selection may come first without its name.
void addRequirement(Request& request, std::string_view text, const std::string& unit) {
  for (size_t open = 0; (open = text.find('[')) != std::string_view::npos;) {
    const size_t close = text.find(']', open);
    if (close == std::string_view::npos || text.contains('{')) {
      refuse(text, "give one requirement, with each [ closed");
    }
    const std::string_view before = trim(text.substr(0, open));
    const size_t name = before.find_last_of(" \t") + 1;
    addSelection(request.shape, withoutSpaces(before.substr(0, name)));
    addSection(request, std::string(before.substr(name)), withoutSpaces(text.substr(open + 1, close - open - 1)), unit);
    text.remove_prefix(close + 1);
  }
  addSelection(request.shape, withoutSpaces(text));
}

std::string translateCondition(std::string_view text, const std::function<Words(const std::string&)>& idsOf) {
  const std::map<std::string, std::string> kinds = {
      {"done", "afterok"}, {"ended", "afterany"}, {"exit", "afternotok"}, {"started", "after"}};
  const bool needsOne = text.contains("||");
  Words conditions;
  for (const std::string& piece : split(text, needsOne ? '|' : '&')) {
    const std::string term(trim(piece));
    const size_t open = term.find('(');
    const auto kind = kinds.find(open == std::string::npos ? "done" : toLower(trim(term.substr(0, open))));
    const std::string inner = open == std::string::npos ? term : term.substr(open + 1, term.size() - open - 2);
    const std::string job = replaceAll(replaceAll(trim(inner), "\"", ""), "'", "");
    if (kind == kinds.end() || job.empty() || job.find_first_of("&!(),") != std::string::npos || job.contains("[*]") ||
        (open != std::string::npos && !term.ends_with(')'))) {
      refuse(fmt::format("-w {}", text), "it has done, ended, exit and started, joined by either && or ||");
    }
    const Words ids = isNumber(job.substr(0, job.find('['))) ? Words{parseForeignId(job).text()} : idsOf(job);
    if (needsOne && ids.size() > 1) {
      refuse(fmt::format("-w {}", text), "with ||, a name has to be that of one job");
    }
    conditions.push_back(kind->second + ":" + join(ids, ":"));
  }
  return join(conditions, needsOne ? "?" : ",");
}

}  // namespace berth::commands

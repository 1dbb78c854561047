#include "daemons/commands/foreign/submission.hpp"

#include "common/text.hpp"
#include "daemons/commands/foreign/foreign.hpp"

namespace berth::commands {

std::string literalPattern(std::string_view text) {
  if (text.contains('\\')) {
    refuse("a backslash in a file's name");
  }
  return replaceAll(text, "%", "%%");
}

void requireFeature(Shape& shape, std::string_view expression) {
  shape.constraint += fmt::format("{}{}", shape.constraint.empty() ? "" : "&", expression);
}

Submitted submitForeign(Client& client, JobOptions& options, std::string script, const Environment& variables) {
  complete(options, options.job.name);
  Context context = contextFor(options, kSalloc);
  Environment environment = unpackEnvironment(context.environment);
  std::erase_if(environment, [](const auto& entry) {
    const std::string_view name = entry.first;
    return name.starts_with("PBS_ARRAY") || name.starts_with("LSB_JOBINDEX");
  });
  for (const auto& [name, value] : variables) {
    environment[name] = value;
  }
  context.environment = packEnvironment(environment);
  options.job.request.isBatch = true;
  options.job.payload = {std::move(script), {}, pack(context)};
  return client.ask<Submitted>(std::move(options.job));
}

}  // namespace berth::commands

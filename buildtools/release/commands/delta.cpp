// berth-build delta: makes or applies the delta of one file.
#include "buildtools/delta/delta.hpp"

#include "buildtools/release/commands/commands.hpp"
#include "common/error.hpp"
#include "common/mapped_file.hpp"
#include "common/status_line.hpp"

namespace berth::release {

void runDelta(const DeltaRequest& request) {
  for (const std::string& input : {request.old, request.input}) {
    if (!fs::is_regular_file(input)) {
      throw Error("{} is not a file; for folders, use `berth-build patch`", input);
    }
    // Applying may update the old file in place. Any other overlap is a slip that would lose a file.
    if (std::error_code absent;
        fs::equivalent(input, request.output, absent) && !(request.apply && input == request.old)) {
      throw Error("{} is both an input and the output; name another output", input);
    }
  }
  const Activity activity(request.apply ? "Applying the delta" : "Making the delta");
  const MappedFile old(request.old);
  const MappedFile input(request.input);
  const bool isNew = !fs::exists(request.output);
  replaceFile(request.output, request.apply ? delta::applyDelta(old.bytes(), input.bytes())
                                            : delta::makeDelta(old.bytes(), input.bytes()));
  if (request.apply && isNew) {
    fs::permissions(request.output, (fs::status(request.old).permissions() & fs::perms::all) | fs::perms::owner_write);
  }
}

}  // namespace berth::release

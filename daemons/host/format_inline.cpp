// Loading libfmt, and libstdc++ for it, would take longer than all else that sbatch does. So the programs that start
// often get the few functions that they need from its headers. Should they need another, the linker takes the library.
#undef FMT_SHARED
#define FMT_HEADER_ONLY
#include <fmt/format.h>

namespace berth {

extern const auto kFormatFunctions =
    std::tuple(static_cast<std::string (*)(fmt::string_view, fmt::format_args)>(fmt::vformat),
               static_cast<void (*)(fmt::string_view, fmt::format_args)>(fmt::vprint),
               static_cast<void (*)(std::FILE*, fmt::string_view, fmt::format_args)>(fmt::vprint),
#if FMT_VERSION < 110000
               &fmt::detail::throw_format_error, &fmt::detail::assert_fail);
#else
               &fmt::report_error);
#endif

}  // namespace berth

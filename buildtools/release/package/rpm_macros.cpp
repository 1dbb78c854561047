#include "buildtools/release/package/rpm_macros.hpp"

#include "buildtools/release/project/spec.hpp"
#include "common/error.hpp"
#include "common/text.hpp"

namespace berth::release {
namespace {

constexpr std::string_view kReproducible = R"(%use_source_date_epoch_as_buildtime 1
%clamp_mtime_to_source_date_epoch 1
%source_date_epoch_from_changelog 0
%_buildhost reproducible
)";

// Without these, a scriptlet built on Debian would hold the macro's name as a command. A scriptlet's $1 is the number
// of versions of the package that will remain.
constexpr std::string_view kSystemd = R"(%_unitdir /usr/lib/systemd/system
%_userunitdir /usr/lib/systemd/user
%_presetdir /usr/lib/systemd/system-preset
%_sysusersdir /usr/lib/sysusers.d
%_tmpfilesdir /usr/lib/tmpfiles.d
%systemd_requires %{nil}
%systemd_ordering %{nil}
%_berth_systemctl systemctl >/dev/null 2>&1
%systemd_post() if [ "$1" -eq 1 ]; then %{_berth_systemctl} --no-reload preset %{?*} || :; fi
%systemd_preun() if [ "$1" -eq 0 ]; then %{_berth_systemctl} --no-reload disable --now %{?*} || :; fi
%systemd_postun() %{_berth_systemctl} daemon-reload || :
%systemd_postun_with_restart() %{systemd_postun}; if [ "$1" -ge 1 ]; then %{_berth_systemctl} try-restart %{?*} || :; fi
%systemd_postun_with_reload() %{systemd_postun}; if [ "$1" -ge 1 ]; then %{_berth_systemctl} try-reload-or-restart %{?*} || :; fi
%systemd_user_post() if [ "$1" -eq 1 ]; then %{_berth_systemctl} --no-reload --global preset %{?*} || :; fi
%systemd_user_preun() if [ "$1" -eq 0 ]; then %{_berth_systemctl} --no-reload --global disable %{?*} || :; fi
%systemd_user_postun() :
%systemd_user_postun_with_restart() :
%tmpfiles_create() systemd-tmpfiles --create %{?*} >/dev/null 2>&1 || :
%sysusers_create() systemd-sysusers %{?*} >/dev/null 2>&1 || :
)";

constexpr std::string_view kFolders = R"(
%_builddir %{_topdir}/BUILD
%_buildrootdir %{_topdir}/BUILDROOT
%_specdir %{_topdir}/SPECS
%_sourcedir %{_topdir}/SOURCES
%_rpmdir %{_topdir}/RPMS
%_srcrpmdir %{_topdir}/SRPMS
)";

}  // namespace

std::string expandRpmMacros(const BuildEnvironment& environment, const std::string& expression) {
  return outputOf(environment.command({"rpm", "--eval", expression}));
}

void writeRpmMacros(const PackageJob& job) {
  const BuildEnvironment& environment = job.environment;
  std::string macros(kReproducible);
  if (expandRpmMacros(environment, "%{defined systemd_post}") == "0") {
    macros += kSystemd;
  }
  macros += fmt::format("%packager {}\n", replaceAll(asSpecText(job.project.author()), "\\", ""));
  macros += job.options.rpmMacros.value_or("");
  macros += fmt::format("{}%_tmppath {}\n", kFolders, environment.temporary().native());
  writeFile(environment.home() / ".rpmmacros", macros);
}

}  // namespace berth::release

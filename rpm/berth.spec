# For Enterprise Linux 9, with CRB and EPEL, and for Fedora. docs/site-builds.md says how to use it.
# berth-build fills in the version, the source's name and the changelog when it makes the tarball.
# The generated parts come from buildtools/cmake/PackageTable.cmake.

# Generated: options
# Optimise for the debugger, and check assertions
%bcond_with debug
# Have the daemons write profiles for gprof
%bcond_with profiling
# The inventory plugin for the ALPS of a Cray
%bcond_without alps
# Job profiles in HDF5, sh5util and berth report
%bcond_without hdf5
# The PAM module that admits only users with a job on the node
%bcond_without pam
# The PMIx server, for Open MPI
%bcond_without pmix
# End of options

%{!?_berth_sysconfdir:%global _berth_sysconfdir %{_sysconfdir}/berth}

# Berth's build splits off the debug symbols, so that every way to build it gives the same packages.
%global debug_package %{nil}
%global _build_id_links none

Name: berth
Version: 0
Source0: berth.tar.bz2

# What the tarball's patches/source/series adds to the release.
%global site_mark %(top=$(mktemp -d); tar -xf '%{SOURCE0}' -C "$top" --strip-components=1 --wildcards '*/patches/source/*' '*/buildtools/source-patches' 2>/dev/null && sh "$top/buildtools/source-patches" mark "$top"; rm -rf "$top")%{nil}

Release: 0%{?site_mark}%{?dist}
License: Apache-2.0
%{!?packager:Packager: The Berth maintainers <berth@example.org>}

BuildRequires: libstdc++-static
# Generated: build-requires
BuildRequires: cmake
BuildRequires: gcc-c++
BuildRequires: help2man
BuildRequires: libarchive-devel
BuildRequires: bzip2-devel
BuildRequires: libcap-devel
BuildRequires: cli11-devel
BuildRequires: libdeflate-devel
BuildRequires: elfutils-libelf-devel
BuildRequires: libev-devel
BuildRequires: fmt-devel
%if %{with hdf5}
BuildRequires: hdf5-devel
%endif
BuildRequires: hwloc-devel
BuildRequires: xz-devel
BuildRequires: libmicrohttpd-devel
%if %{with pam}
BuildRequires: pam-devel
%endif
%if %{with pmix}
BuildRequires: pmix-devel
%endif
BuildRequires: libpq-devel
BuildRequires: protozero-devel
%if %{with alps}
BuildRequires: pugixml-devel
%endif
BuildRequires: re2-devel
BuildRequires: libsodium-devel
BuildRequires: spdlog-devel
BuildRequires: sqlite-devel
BuildRequires: openssl-devel
BuildRequires: systemd-devel
BuildRequires: tomlplusplus-devel
BuildRequires: libzstd-devel
BuildRequires: lowdown
BuildRequires: ninja-build
BuildRequires: json-devel
BuildRequires: patch
BuildRequires: pkgconf-pkg-config
BuildRequires: zlib-devel
# End of build-requires

# Generated: main
Summary: HPC workload manager
Group: System/Management
Requires: berth-controller = %{version}-%{release}
Requires: berth-agent = %{version}-%{release}
Requires: berth-commands = %{version}-%{release}

%description -n berth
Berth runs batch jobs and parallel tasks on a cluster, with the commands and
scripts of Slurm. This package has the manual, and brings in all that a
cluster of one host needs.

# End of main
# Generated: rpms
%package -n berth-common
Summary: Files that every Berth host needs
Group: System/Management
Requires: gnupg2

%description -n berth-common
The configuration file of the Berth workload manager; patchinstall, which
installs and rolls back signed binary patches; and pversions, which shows
the patches that a host has.

%package -n berth-commands
Summary: Commands of the Berth workload manager
Group: System/Management
Requires: berth-common = %{version}-%{release}
Requires: diffutils

%description -n berth-commands
The berth command submits, lists and manages jobs, with the options and
output of Slurm's commands. It calls the agent or controller on its host.

%package -n berth-controller
Summary: Controller of the Berth workload manager
Group: System/Management
Requires: berth-common = %{version}-%{release}
Requires: berth-commands = %{version}-%{release}
Requires: berth-plugins = %{version}-%{release}
Requires: systemd

%description -n berth-controller
The controller keeps a cluster's queue and job database, and decides which
job runs when and where. A cluster has one.

%package -n berth-agent
Summary: Node agent of the Berth workload manager
Group: System/Management
Requires: berth-common = %{version}-%{release}
Requires: berth-commands = %{version}-%{release}
Requires: berth-plugins = %{version}-%{release}
Requires: systemd

%description -n berth-agent
The agent runs a node's jobs within their limits, and passes its users'
commands on to the controller. Every compute node and login host has one.

%package -n berth-plugins
Summary: Accounting plugins of the Berth workload manager
Group: System/Management
Requires: berth-common = %{version}-%{release}

%description -n berth-plugins
They measure the tasks, energy, InfiniBand and Lustre traffic of jobs, and
write job completion records. The program that they run in is here too.

%if %{with hdf5}
%package -n berth-hdf5
Summary: HDF5 job profiles for Berth
Group: System/Management
Requires: berth-common = %{version}-%{release}
Requires: berth-commands = %{version}-%{release}
Requires: berth-plugins = %{version}-%{release}

%description -n berth-hdf5
The plugin that writes profiles on the nodes, and the programs behind
sh5util and berth report, which merge, extract and plot them.

%endif
%if %{with alps}
%package -n berth-alps
Summary: Cray ALPS plugin for Berth
Group: System/Management
Requires: berth-agent = %{version}-%{release}
Requires: berth-plugins = %{version}-%{release}

%description -n berth-alps
With this, the agent on a Cray's login host serves the machine's compute
nodes as vnodes, and reserves them for jobs through BASIL.

%endif
%package -n berth-devel
Summary: Header for Berth's plugins
Group: System/Management
Requires: berth-common = %{version}-%{release}

%description -n berth-devel
The C interface of the plugins of the Berth workload manager, and an
example to start from.

%package -n berth-slurm-commands
Summary: Berth's commands under Slurm's names
Group: System/Management
Requires: berth-common = %{version}-%{release}
Requires: berth-commands = %{version}-%{release}
Conflicts: slurm, slurm-contribs

%description -n berth-slurm-commands
Links named sbatch, srun, squeue and so on, for people and scripts that are
used to Slurm. They cannot be installed beside Slurm's own.

%package -n berth-pbs-commands
Summary: PBS commands for Berth
Group: System/Management
Requires: berth-common = %{version}-%{release}
Requires: berth-commands = %{version}-%{release}
Conflicts: gridengine, openpbs-client, slurm-torque, torque-client

%description -n berth-pbs-commands
Links named qsub, qstat, qdel, pbsnodes and qmgr, for people and scripts
that are used to PBS or Torque.

%package -n berth-lsf-commands
Summary: LSF commands for Berth
Group: System/Management
Requires: berth-common = %{version}-%{release}
Requires: berth-commands = %{version}-%{release}
Conflicts: slurm-openlava

%description -n berth-lsf-commands
Links named bsub, bjobs, bkill, bqueues, bhosts, badmin and lsadmin, for
people and scripts that are used to LSF.

%package -n berth-maui-commands
Summary: Maui commands for Berth
Group: System/Management
Requires: berth-common = %{version}-%{release}
Requires: berth-commands = %{version}-%{release}

%description -n berth-maui-commands
Links named showq and diagnose, for people and scripts that are used to the
Maui scheduler.

%if %{with pmix}
%package -n berth-pmix
Summary: PMIx server for Berth's nodes
Group: System/Management
Requires: berth-agent = %{version}-%{release}

%description -n berth-pmix
With this on the nodes of a Berth cluster, srun --mpi=pmix starts programs
that were built with Open MPI.

%endif
%package -n berth-contribs
Summary: Extras for sites that run Berth
Group: System/Management
Requires: berth-common = %{version}-%{release}

%description -n berth-contribs
A PAM module that admits SSH only to users with a job on the node, unless
it was built without; and examples of build profiles for sites.

%package -n berth-build
Summary: Release tool for projects with a META file
Group: System/Management
Requires: berth-common = %{version}-%{release}
Requires: git-core >= 2.36, lbzip2, patch, rpm-build, rpm-sign

%description -n berth-build
The berth-build command checks and tags a project's releases, turns a commit
into a reproducible tarball, RPMs and DEBs, makes binary patches, and signs
and publishes all of them.

%package -n berth-debuginfo
Summary: Debug symbols of the Berth workload manager
Group: System/Management
Requires: berth-common = %{version}-%{release}

%description -n berth-debuginfo
With these, a debugger or profiler can show the functions, lines and
variables of Berth's programs.

# End of rpms

%prep
%setup -q

%build
%set_build_flags
set --
# Generated: switches
set -- "$@" -DWITH_DEBUG=%{with debug}
set -- "$@" -DWITH_PROFILING=%{with profiling}
set -- "$@" -DWITH_ALPS=%{with alps}
set -- "$@" -DWITH_HDF5=%{with hdf5}
set -- "$@" -DWITH_PAM=%{with pam}
set -- "$@" -DWITH_PMIX=%{with pmix}
# End of switches
cmake -S . -B build -G Ninja "$@" -DFOR_PACKAGES=ON -DCMAKE_BUILD_TYPE=Release -DCMAKE_CXX_FLAGS_RELEASE=-DNDEBUG \
  -DCMAKE_INSTALL_PREFIX='%{_prefix}' -DCMAKE_INSTALL_SYSCONFDIR='%{_berth_sysconfdir}'
cmake --build build %{?_smp_mflags}

%install
# Generated: staging
rpm/stage-component berth '%{buildroot}'
rpm/stage-component common '%{buildroot}'
rpm/stage-component commands '%{buildroot}'
rpm/stage-component controller '%{buildroot}'
rpm/stage-component agent '%{buildroot}'
rpm/stage-component plugins '%{buildroot}'
%if %{with hdf5}
rpm/stage-component hdf5 '%{buildroot}'
%endif
%if %{with alps}
rpm/stage-component alps '%{buildroot}'
%endif
rpm/stage-component dev '%{buildroot}'
rpm/stage-component slurm-commands '%{buildroot}'
rpm/stage-component pbs-commands '%{buildroot}'
rpm/stage-component lsf-commands '%{buildroot}'
rpm/stage-component maui-commands '%{buildroot}'
%if %{with pmix}
rpm/stage-component pmix '%{buildroot}'
%endif
rpm/stage-component contribs '%{buildroot}'
rpm/stage-component build '%{buildroot}'
rpm/stage-component debug '%{buildroot}'
# End of staging

%check
ctest --test-dir build --label-regex offline --no-tests=error --output-on-failure %{?_smp_mflags}

# Generated: contents
%posttrans -n berth -f build/scriptlets/rpm/berth/posttrans
%postun -n berth -f build/scriptlets/rpm/berth/postun
%pre -n berth -f build/scriptlets/rpm/berth/pre
%files -n berth -f build/berth.files
%preun -n berth-common -f build/scriptlets/rpm/common/preun
%posttrans -n berth-common -f build/scriptlets/rpm/common/posttrans
%postun -n berth-common -f build/scriptlets/rpm/common/postun
%pre -n berth-common -f build/scriptlets/rpm/common/pre
%files -n berth-common -f build/common.files
%posttrans -n berth-commands -f build/scriptlets/rpm/commands/posttrans
%postun -n berth-commands -f build/scriptlets/rpm/commands/postun
%pre -n berth-commands -f build/scriptlets/rpm/commands/pre
%files -n berth-commands -f build/commands.files
%post -n berth-controller -f build/scriptlets/rpm/controller/post
%posttrans -n berth-controller -f build/scriptlets/rpm/controller/posttrans
%preun -n berth-controller -f build/scriptlets/rpm/controller/preun
%postun -n berth-controller -f build/scriptlets/rpm/controller/postun
%pre -n berth-controller -f build/scriptlets/rpm/controller/pre
%files -n berth-controller -f build/controller.files
%post -n berth-agent -f build/scriptlets/rpm/agent/post
%posttrans -n berth-agent -f build/scriptlets/rpm/agent/posttrans
%preun -n berth-agent -f build/scriptlets/rpm/agent/preun
%postun -n berth-agent -f build/scriptlets/rpm/agent/postun
%pre -n berth-agent -f build/scriptlets/rpm/agent/pre
%files -n berth-agent -f build/agent.files
%posttrans -n berth-plugins -f build/scriptlets/rpm/plugins/posttrans
%postun -n berth-plugins -f build/scriptlets/rpm/plugins/postun
%pre -n berth-plugins -f build/scriptlets/rpm/plugins/pre
%files -n berth-plugins -f build/plugins.files
%if %{with hdf5}
%posttrans -n berth-hdf5 -f build/scriptlets/rpm/hdf5/posttrans
%postun -n berth-hdf5 -f build/scriptlets/rpm/hdf5/postun
%pre -n berth-hdf5 -f build/scriptlets/rpm/hdf5/pre
%files -n berth-hdf5 -f build/hdf5.files
%endif
%if %{with alps}
%posttrans -n berth-alps -f build/scriptlets/rpm/alps/posttrans
%postun -n berth-alps -f build/scriptlets/rpm/alps/postun
%pre -n berth-alps -f build/scriptlets/rpm/alps/pre
%files -n berth-alps -f build/alps.files
%endif
%posttrans -n berth-devel -f build/scriptlets/rpm/dev/posttrans
%postun -n berth-devel -f build/scriptlets/rpm/dev/postun
%pre -n berth-devel -f build/scriptlets/rpm/dev/pre
%files -n berth-devel -f build/dev.files
%posttrans -n berth-slurm-commands -f build/scriptlets/rpm/slurm-commands/posttrans
%postun -n berth-slurm-commands -f build/scriptlets/rpm/slurm-commands/postun
%pre -n berth-slurm-commands -f build/scriptlets/rpm/slurm-commands/pre
%files -n berth-slurm-commands -f build/slurm-commands.files
%posttrans -n berth-pbs-commands -f build/scriptlets/rpm/pbs-commands/posttrans
%postun -n berth-pbs-commands -f build/scriptlets/rpm/pbs-commands/postun
%pre -n berth-pbs-commands -f build/scriptlets/rpm/pbs-commands/pre
%files -n berth-pbs-commands -f build/pbs-commands.files
%posttrans -n berth-lsf-commands -f build/scriptlets/rpm/lsf-commands/posttrans
%postun -n berth-lsf-commands -f build/scriptlets/rpm/lsf-commands/postun
%pre -n berth-lsf-commands -f build/scriptlets/rpm/lsf-commands/pre
%files -n berth-lsf-commands -f build/lsf-commands.files
%posttrans -n berth-maui-commands -f build/scriptlets/rpm/maui-commands/posttrans
%postun -n berth-maui-commands -f build/scriptlets/rpm/maui-commands/postun
%pre -n berth-maui-commands -f build/scriptlets/rpm/maui-commands/pre
%files -n berth-maui-commands -f build/maui-commands.files
%if %{with pmix}
%posttrans -n berth-pmix -f build/scriptlets/rpm/pmix/posttrans
%postun -n berth-pmix -f build/scriptlets/rpm/pmix/postun
%pre -n berth-pmix -f build/scriptlets/rpm/pmix/pre
%files -n berth-pmix -f build/pmix.files
%endif
%posttrans -n berth-contribs -f build/scriptlets/rpm/contribs/posttrans
%postun -n berth-contribs -f build/scriptlets/rpm/contribs/postun
%pre -n berth-contribs -f build/scriptlets/rpm/contribs/pre
%files -n berth-contribs -f build/contribs.files
%posttrans -n berth-build -f build/scriptlets/rpm/build/posttrans
%postun -n berth-build -f build/scriptlets/rpm/build/postun
%pre -n berth-build -f build/scriptlets/rpm/build/pre
%files -n berth-build -f build/build.files
%posttrans -n berth-debuginfo -f build/scriptlets/rpm/debug/posttrans
%postun -n berth-debuginfo -f build/scriptlets/rpm/debug/postun
%pre -n berth-debuginfo -f build/scriptlets/rpm/debug/pre
%files -n berth-debuginfo -f build/debug.files
# End of contents

%changelog

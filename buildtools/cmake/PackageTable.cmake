# The one statement of a site's options and of the packages. Install components say which file goes in which.
# After a change here, run `cmake -P buildtools/cmake/WritePackaging.cmake` to renew the spec and deb/control.

site_option(debug OFF "Optimise for the debugger, and check assertions")
site_option(profiling OFF "Have the daemons write profiles for gprof")
site_option(alps ON "The inventory plugin for the ALPS of a Cray")
site_option(hdf5 ON "Job profiles in HDF5, sh5util and berth report")
site_option(pam ON "The PAM module that admits only users with a job on the node")
site_option(pmix ON "The PMIx server, for Open MPI")

package(berth
  NEEDS controller agent commands
  DEB_RECOMMENDS "berth-slurm-commands"
  SUMMARY "HPC workload manager"
  DESCRIPTION "Berth runs batch jobs and parallel tasks on a cluster, with the commands and
scripts of Slurm. This package has the manual, and brings in all that a
cluster of one host needs.")

package(common
  DEB_DEPENDS "gpg"
  RPM_REQUIRES "gnupg2"
  SCRIPTS common
  SUMMARY "Files that every Berth host needs"
  DESCRIPTION "The configuration file of the Berth workload manager; patchinstall, which
installs and rolls back signed binary patches; and pversions, which shows
the patches that a host has.")

package(commands
  NEEDS common
  RPM_REQUIRES "diffutils"
  SUMMARY "Commands of the Berth workload manager"
  DESCRIPTION "The berth command submits, lists and manages jobs, with the options and
output of Slurm's commands. It calls the agent or controller on its host.")

package(controller
  NEEDS common commands plugins
  DEB_DEPENDS "init-system-helpers (>= 1.56), systemd | systemd-standalone-sysusers, systemd | systemd-standalone-tmpfiles"
  RPM_REQUIRES "systemd"
  SCRIPTS daemon
  SUMMARY "Controller of the Berth workload manager"
  DESCRIPTION "The controller keeps a cluster's queue and job database, and decides which
job runs when and where. A cluster has one.")

package(agent
  NEEDS common commands plugins
  DEB_DEPENDS "init-system-helpers (>= 1.56), systemd | systemd-standalone-tmpfiles"
  RPM_REQUIRES "systemd"
  SCRIPTS daemon
  SUMMARY "Node agent of the Berth workload manager"
  DESCRIPTION "The agent runs a node's jobs within their limits, and passes its users'
commands on to the controller. Every compute node and login host has one.")

package(plugins
  NEEDS common
  SUMMARY "Accounting plugins of the Berth workload manager"
  DESCRIPTION "They measure the tasks, energy, InfiniBand and Lustre traffic of jobs, and
write job completion records. The program that they run in is here too.")

package(hdf5
  OPTION hdf5
  NEEDS common commands plugins
  SUMMARY "HDF5 job profiles for Berth"
  DESCRIPTION "The plugin that writes profiles on the nodes, and the programs behind
sh5util and berth report, which merge, extract and plot them.")

package(alps
  OPTION alps
  NEEDS agent plugins
  SUMMARY "Cray ALPS plugin for Berth"
  DESCRIPTION "With this, the agent on a Cray's login host serves the machine's compute
nodes as vnodes, and reserves them for jobs through BASIL.")

package(dev
  RPM_NAME berth-devel
  SECTION devel
  NEEDS common
  SUMMARY "Header for Berth's plugins"
  DESCRIPTION "The C interface of the plugins of the Berth workload manager, and an
example to start from.")

package(slurm-commands
  NEEDS common commands
  DEB_CONFLICTS "sinfo, slurm-client, slurm-wlm-hdf5-plugin"
  RPM_CONFLICTS "slurm, slurm-contribs"
  SUMMARY "Berth's commands under Slurm's names"
  DESCRIPTION "Links named sbatch, srun, squeue and so on, for people and scripts that are
used to Slurm. They cannot be installed beside Slurm's own.")

package(pbs-commands
  NEEDS common commands
  DEB_CONFLICTS "gridengine-client, slurm-wlm-torque, torque-client"
  RPM_CONFLICTS "gridengine, openpbs-client, slurm-torque, torque-client"
  SUMMARY "PBS commands for Berth"
  DESCRIPTION "Links named qsub, qstat, qdel, pbsnodes and qmgr, for people and scripts
that are used to PBS or Torque.")

package(lsf-commands
  NEEDS common commands
  RPM_CONFLICTS "slurm-openlava"
  SUMMARY "LSF commands for Berth"
  DESCRIPTION "Links named bsub, bjobs, bkill, bqueues, bhosts, badmin and lsadmin, for
people and scripts that are used to LSF.")

package(maui-commands
  NEEDS common commands
  SUMMARY "Maui commands for Berth"
  DESCRIPTION "Links named showq and diagnose, for people and scripts that are used to the
Maui scheduler.")

package(pmix
  OPTION pmix
  NEEDS agent
  SUMMARY "PMIx server for Berth's nodes"
  DESCRIPTION "With this on the nodes of a Berth cluster, srun --mpi=pmix starts programs
that were built with Open MPI.")

package(contribs
  NEEDS common
  SUMMARY "Extras for sites that run Berth"
  DESCRIPTION "A PAM module that admits SSH only to users with a job on the node, unless
it was built without; and examples of build profiles for sites.")

package(build
  NEEDS common
  DEB_DEPENDS "git (>= 1:2.36), lbzip2"
  DEB_RECOMMENDS "apt-utils, build-essential, ccache, cmake (>= 3.21), createrepo-c, dpkg-dev, fakeroot, file, gpg-agent, ninja-build, openssh-client, patch, rpm"
  RPM_REQUIRES "git-core >= 2.36, lbzip2, patch, rpm-build, rpm-sign"
  SUMMARY "Release tool for projects with a META file"
  DESCRIPTION "The berth-build command checks and tags a project's releases, turns a commit
into a reproducible tarball, RPMs and DEBs, makes binary patches, and signs
and publishes all of them.")

package(debug
  DEB_NAME berth-dbg
  RPM_NAME berth-debuginfo
  SECTION debug
  NEEDS common
  SUMMARY "Debug symbols of the Berth workload manager"
  DESCRIPTION "With these, a debugger or profiler can show the functions, lines and
variables of Berth's programs.")

# What berth-build cannot learn from the install rules: each component's description and the programs it runs.
install(FILES LICENSE NEWS README.md DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/berth-build COMPONENT build)
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/berth-build COMPONENT build)

set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_COMPONENT_BUILD_DISPLAY_NAME "Release tool for projects with a META file")
set(CPACK_COMPONENT_BUILD_DESCRIPTION
"berth-build checks and bumps a project's version, tags its releases, and turns
a commit into a reproducible tarball, RPMs and DEBs.")
set(CPACK_DEBIAN_BUILD_PACKAGE_DEPENDS "git (>= 1:2.36), lbzip2")
set(CPACK_DEBIAN_BUILD_PACKAGE_RECOMMENDS "build-essential, ccache, cmake (>= 3.21), dpkg-dev, fakeroot, file, gpg, gpg-agent, ninja-build, rpm")
set(CPACK_RPM_BUILD_PACKAGE_REQUIRES "git-core >= 2.36, lbzip2, rpm-build")

set(CPACK_COMPONENT_BUILD_DEPENDS patch)
set(CPACK_COMPONENT_PATCH_DISPLAY_NAME "Installer for binary patches")
set(CPACK_COMPONENT_PATCH_DESCRIPTION
"patchinstall checks, installs and rolls back signed binary patches, and
pversions shows which of them an install has.")
set(CPACK_DEBIAN_PATCH_PACKAGE_DEPENDS "gpg")
set(CPACK_RPM_PATCH_PACKAGE_REQUIRES "gnupg2")

set(CPACK_COMPONENT_CLUSTER_DEPENDS patch)
set(CPACK_COMPONENT_CLUSTER_DISPLAY_NAME "HPC workload manager")
set(CPACK_COMPONENT_CLUSTER_DESCRIPTION
"Berth's controller, its node agent, and the berth command, which submits and
manages jobs with the options and output of Slurm's commands.")

set(CPACK_COMPONENT_SLURM-COMMANDS_DEPENDS cluster)
set(CPACK_COMPONENT_SLURM-COMMANDS_DISPLAY_NAME "Berth's commands under Slurm's names")
set(CPACK_COMPONENT_SLURM-COMMANDS_DESCRIPTION "Links named sbatch, srun, squeue and so on, for scripts written for Slurm.")
set(CPACK_DEBIAN_SLURM-COMMANDS_PACKAGE_CONFLICTS "slurm-client")
set(CPACK_RPM_SLURM-COMMANDS_PACKAGE_CONFLICTS "slurm")

set(CPACK_COMPONENT_PMIX_DEPENDS cluster)
set(CPACK_COMPONENT_PMIX_DISPLAY_NAME "PMIx server for Berth's nodes")
set(CPACK_COMPONENT_PMIX_DESCRIPTION "Lets srun --mpi=pmix start Open MPI programs.")
include(CPack)

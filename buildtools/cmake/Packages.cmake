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
include(CPack)

add_library(berth_release STATIC
  checks/api_numbers.cpp
  checks/published_fixes.cpp
  commands/build.cpp
  commands/bump.cpp
  commands/check.cpp
  commands/delta.cpp
  commands/checkout.cpp
  commands/meta.cpp
  commands/patch.cpp
  commands/publish.cpp
  commands/release.cpp
  commands/tag.cpp
  commands/verify.cpp
  git/attributes.cpp
  git/blob_reader.cpp
  git/pack_format.cpp
  git/repository.cpp
  git/sealed_repository.cpp
  git/url.cpp
  package/build_environment.cpp
  package/build_options.cpp
  package/cmake/cmake_build.cpp
  package/cmake/component.cpp
  package/cmake/cpack.cpp
  package/cmake/cpack_settings.cpp
  package/cmake/debian_documents.cpp
  package/cmake/package_facts.cpp
  package/debian_build.cpp
  package/host.cpp
  package/package_job.cpp
  package/rpm_macros.cpp
  package/spec_build.cpp
  project/bump.cpp
  project/changelog.cpp
  project/meta.cpp
  project/name_pattern.cpp
  project/news.cpp
  project/project.cpp
  project/series.cpp
  project/settings.cpp
  project/spec.cpp
  project/version.cpp
  run/artifact.cpp
  run/bill_of_materials.cpp
  run/formats.cpp
  run/manifest.cpp
  run/output_folder.cpp
  run/progress.cpp
  run/tools.cpp
  run/workspace.cpp
  sign/keyring.cpp
  sign/signed_files.cpp
  sign/signing_key.cpp
  site/catalogue.cpp
  site/changes.cpp
  site/destination.cpp
  site/edition.cpp
  site/page.cpp
  site/repositories.cpp
  site/site.cpp
  source/commit_export.cpp
  source/commit_tree.cpp
  source/folder_tree.cpp
  source/location.cpp
  source/selection.cpp
  source/site_patches.cpp
  source/submodule.cpp
  source/tar_reader.cpp
  source/unpack.cpp
  tarball/compression.cpp
  tarball/gzip.cpp
  tarball/tar_writer.cpp
  tarball/tarball.cpp)
target_link_libraries(berth_release
  PUBLIC berth_common
  PRIVATE berth_patch_maker berth_toml nlohmann_json::nlohmann_json PkgConfig::libarchive PkgConfig::libdeflate PkgConfig::liblzma
          PkgConfig::libzstd PkgConfig::re2 PkgConfig::zlib)

add_executable(berth-build commands/main.cpp)
target_link_libraries(berth-build PRIVATE berth_release CLI11::CLI11)
target_compile_options(berth-build PRIVATE ${COMMAND_LINE_OPTIONS})
install_program(berth-build ${CMAKE_INSTALL_BINDIR} build)

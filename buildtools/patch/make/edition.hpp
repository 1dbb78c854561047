#pragma once

#include "buildtools/patch/format/manifest.hpp"
#include "common/file.hpp"

namespace berth::patch {

// One side of a patch: a product's files as they are once installed.
struct Edition {
  struct Item {
    Node node;
    fs::path bytes;                  // of a file
    std::string identity;            // the same for the names of one file
    std::set<std::string> packages;  // that hold it
  };

  std::map<std::string, Item> items;
  std::set<std::string> configuration;  // what the packages mark as the site's to edit
  std::map<std::string, Node> outside;  // files and links beyond the prefix, by their paths from /
  Product product;
  bool isIdentified = false;  // by a product file

  // What belongs to the tree's builder is given no owner.
  static Edition ofTree(const fs::path& top, const std::vector<std::string>& excluded);

  // DEBs or RPMs, whose files are unpacked into `scratch`.
  static Edition ofPackages(const std::vector<fs::path>& packages, const fs::path& scratch);
};

// The packages that `place` is or holds, checked against its SHA256SUMS. Empty if it is an install tree.
std::vector<fs::path> packagesAt(const fs::path& place);

}  // namespace berth::patch

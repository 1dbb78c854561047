#include "daemons/scheduler/queue/ranking.hpp"

#include <ext/pb_ds/assoc_container.hpp>

namespace berth::sched {
namespace {

struct Key {
  Rank rank;
  Time length = 0;
  bool operator<(const Key& other) const { return rank < other.rank; }
};

// Keeps the least length of each subtree. The tree fixes these names.
template <typename ConstNode, typename Node, typename Compare, typename Allocator>
struct LeastLength {
  using metadata_type = Time;

  void operator()(Node node, ConstNode none) const {
    Time least = (*node)->first.length;
    for (const ConstNode child : {ConstNode(node.get_l_child()), ConstNode(node.get_r_child())}) {
      least = child == none ? least : std::min(least, child.get_metadata());
    }
    const_cast<Time&>(node.get_metadata()) = least;
  }
};

}  // namespace

struct Ranking::Tree {
  __gnu_pbds::tree<Key, Kind*, std::less<>, __gnu_pbds::rb_tree_tag, LeastLength> kinds;
};

Ranking::Ranking() : tree_(std::make_unique<Tree>()) {}
Ranking::Ranking(Ranking&&) noexcept = default;
Ranking& Ranking::operator=(Ranking&&) noexcept = default;
Ranking::~Ranking() = default;

void Ranking::insert(const Rank& rank, Time length, Kind& kind) { tree_->kinds.insert({{rank, length}, &kind}); }
void Ranking::erase(const Rank& rank) { tree_->kinds.erase(Key{rank}); }

Kind* Ranking::first() const { return tree_->kinds.empty() ? nullptr : tree_->kinds.begin()->second; }

Kind* Ranking::after(const Rank& rank) const {
  const auto next = tree_->kinds.upper_bound({rank});
  return next == tree_->kinds.end() ? nullptr : next->second;
}

Kind* Ranking::firstShorterThan(Time length) const {
  const auto none = tree_->kinds.node_end();
  const auto hasOne = [&](const auto& node) { return node != none && node.get_metadata() < length; };
  for (auto node = tree_->kinds.node_begin(); hasOne(node);) {
    if (hasOne(node.get_l_child())) {
      node = node.get_l_child();
    } else if ((*node)->first.length < length) {
      return (*node)->second;
    } else {
      node = node.get_r_child();
    }
  }
  return nullptr;
}

Kind* Ranking::firstOfShortest() const {
  return tree_->kinds.empty() ? nullptr : firstShorterThan(tree_->kinds.node_begin().get_metadata() + 1);
}

}  // namespace berth::sched

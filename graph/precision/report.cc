#include "omlite/graph/precision/report.h"

#include <algorithm>

namespace omlite::precision {
namespace {

void AddOrigins(const std::vector<std::string>& origins, NodeNames& names) {
  names.insert(origins.begin(), origins.end());
  if (origins.empty()) names.emplace();
}

}  // namespace

bool NarrowingReport::MayOverflow(const std::vector<std::string>& nodes) const {
  const auto any_in = [&](const NodeNames& names) {
    return nodes.empty()
               ? names.contains("")
               : std::ranges::any_of(nodes, [&](const std::string& name) { return names.contains(name); });
  };
  // A product that is to give its f32 sums does round them if its task has to be taken apart.
  return any_in(rounding) || (any_in(narrowed) && !any_in(own_halves));
}

void Tally::AddRounding(const std::vector<std::string>& origins) { AddOrigins(origins, report_.rounding); }

void Tally::AddOwnHalf(const Node& node) { AddOrigins(node.origins, report_.own_halves); }

void Tally::AddNode(const Node& node, bool is_product, Reason reason) {
  if (reason == Reason::kNone) AddOrigins(node.origins, report_.narrowed);
  report_.products += is_product ? 1 : 0;
  report_.half_products += is_product && reason == Reason::kNone ? 1 : 0;
  for (const std::string& name : node.origins) {
    const auto [found, is_new] = entries_.try_emplace(name);
    Entry& entry = found->second;
    if (is_new) order_.push_back(name);
    // A node's products decide, or else its other steps. The first reason that says something stays.
    const bool says_more =
        reason != Reason::kNone && (entry.reason == Reason::kNone || entry.reason == Reason::kOther);
    if (is_product == entry.has_product ? says_more : is_product) entry = {reason, is_product};
  }
}

NarrowingReport Tally::Finish() && {
  for (std::string& name : order_) {
    const Reason reason = entries_.at(name).reason;
    if (reason != Reason::kNone) report_.kept.emplace_back(std::move(name), reason);
  }
  return std::move(report_);
}

}  // namespace omlite::precision

#include "omlite/graph/precision/report.h"

namespace omlite::precision {

void Tally::AddRounding(const std::vector<std::string>& origins) {
  report_.rounding.insert(origins.begin(), origins.end());
  if (origins.empty()) report_.rounding.emplace();
}

void Tally::AddNode(const Node& node, bool is_product, Reason reason) {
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

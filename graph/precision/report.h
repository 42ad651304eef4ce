#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "omlite/graph/precision/keeping.h"

namespace omlite::precision {

/// What Narrow did, by the source model's nodes.
struct NarrowingReport {
  int64_t products = 0;
  int64_t half_products = 0;
  /// In the graph's order, and each once. A node whose products all became narrow is not among them.
  std::vector<std::pair<std::string, Reason>> kept;
  /// Those with a result that is now rounded. The empty name stands for nodes that have no origin.
  NodeNames rounding;
};

/// Gathers a NarrowingReport from a graph and its bodies.
class Tally {
 public:
  void AddRounding(const std::vector<std::string>& origins);
  /// `reason` is kNone for a node that became narrow.
  void AddNode(const Node& node, bool is_product, Reason reason);
  NarrowingReport Finish() &&;

 private:
  struct Entry {
    Reason reason = Reason::kNone;
    bool has_product = false;
  };

  NarrowingReport report_;
  std::map<std::string, Entry> entries_;
  std::vector<std::string> order_;
};

}  // namespace omlite::precision

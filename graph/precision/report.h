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
  // In these, the empty name stands for nodes that have no origin.
  NodeNames narrowed;    ///< Those with 16-bit operands.
  NodeNames rounding;    ///< Those with a result that is now rounded.
  NodeNames own_halves;  ///< Those that had a 16-bit result before.

  /// Whether an overflow in a task that does the work of `nodes` would be the fault of narrowing.
  bool MayOverflow(const std::vector<std::string>& nodes) const;
};

/// Gathers a NarrowingReport from a graph and its bodies.
class Tally {
 public:
  void AddRounding(const std::vector<std::string>& origins);
  void AddOwnHalf(const Node& node);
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

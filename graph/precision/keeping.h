#pragma once

// Which nodes and values of a graph narrowing must leave in f32, and why.

#include <cstddef>
#include <cstdint>
#include <map>
#include <vector>

#include "omlite/graph/precision/rebuilder.h"

namespace omlite::precision {

enum class Reason : uint8_t {
  kNone,
  kListed,
  kInputs,
  kIntegers,
  kPositions,
  kSmallValues,
  kLeadUp,
  kConstants,
  kNorms,
  kInsideOperator,
  kOther,  ///< It follows no product, or more than a narrow product sees its result.
};

struct Keeping {
  struct OfValue {
    bool wide = false;     ///< It is not to be rounded as it is made. A product then gives its f32 sums.
    bool rounded = false;  ///< A narrow product reads it, so it has to fit 16 bits in any case.
    /// No bias or norm has set its size, so it is scaled up for a narrow product if it is tiny.
    bool lifted = false;
    bool normalized = false;  ///< It is a quotient by a norm's statistic.
  };

  std::vector<Reason> nodes;                      ///< By position; kNone for those that may be narrowed.
  std::vector<OfValue> values;                    ///< By number.
  std::map<size_t, std::vector<Keeping>> bodies;  ///< By the position of their node, unless that is kept.
};

/// What holds in every mode: the listed nodes, and whatever is inside one of the source model's operators or
/// a norm that it spells out. With `cube_has_halves`, attention's weights may be a narrow factor.
Keeping KeepInteriors(const Graph& graph, const NodeNames& listed, bool cube_has_halves);

/// Adds, in every mode, the nodes that read floats made of open sizes, and those that make a size of floats.
void KeepCounts(const Graph& graph, Keeping& keeping);

/// Adds all that a chip's default keeps to what KeepInteriors found. What is left is products whose factors
/// are of a moderate size, and the work that lies between such products and is seen by nothing else.
void KeepUnsafe(const Graph& graph, Keeping& keeping);

}  // namespace omlite::precision

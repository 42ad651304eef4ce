#pragma once

// The text form of a graph; docs/compiler.md has its grammar.
//
//   x: f32[2,3]
//   t = Transpose(x, perm=[1,0])
//   return Mul(t, 0.5)

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "omlite/graph/graph.h"

namespace omlite {

struct PrintOptions {
  /// A larger constant is written as `{...}`, unless all its elements are equal.
  int64_t max_elements = 8;
  bool comments = false;  ///< Ends each node's line with its result types and origins.
};

/// Control characters in names are escaped.
std::string Print(const Graph& graph, const PrintOptions& options = {});

/// Makes the elements of the text's `number`th constant that is written as `{...}`.
using ConstantFiller = Tensor (*)(const TensorType& type, int64_t number);

/// An error names the line. Without `fill`, `{...}` is an error.
Result<Graph> Parse(std::string_view text, ConstantFiller fill = nullptr);

/// The name and text of each attribute that the operator lists.
std::vector<std::pair<std::string, std::string>> AttributesOf(const ops::Op& op);

}  // namespace omlite

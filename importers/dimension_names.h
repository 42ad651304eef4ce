// Which axes of a model's inputs are open, under what names, and with what ranges before the graph is
// consulted.
#pragma once

#include <map>
#include <string>
#include <variant>
#include <vector>

#include <set>
#include "omlite/importers/source.h"

namespace omlite::importer {

/// Where neither the options nor the graph give a bound.
inline constexpr int64_t kDefaultBound = 1024;

struct NamedDimensions {
  /// A size, or the name of a variable.
  using Axis = std::variant<int64_t, std::string>;

  /// Without the inputs whose rank is open, or is another in the options.
  std::vector<std::pair<std::string, std::vector<Axis>>> inputs;
  std::set<std::string> open_inputs;  ///< Those with an axis that the model or the options leave open.
  std::map<std::string, DimensionRange> ranges;
  std::set<std::string> given;       ///< Those whose ranges come from the options.
  std::set<std::string> capacities;  ///< Those that may be the length of a growing state.
};

/// `inputs` are those of `graph` that the caller will fill. Refuses ranges that are empty or name nothing.
NamedDimensions NameDimensions(const SourceGraph& graph, const std::vector<const Port*>& inputs,
                               const ImportOptions& options);

}  // namespace omlite::importer

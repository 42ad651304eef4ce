#pragma once

// Which outputs of a model feed which inputs, going by their names.

#include <string>
#include <vector>

#include "omlite/importers/onnx.h"

namespace omlite {

struct PortNames {
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
};

PortNames PortNamesOf(const Graph& graph);

/// `pairs`, with each pattern replaced by the pairs that it matches, in the order of the outputs. A pattern
/// that matches none stays.
std::vector<StatePair> ExpandStates(const std::vector<StatePair>& pairs, const PortNames& names);

/// Patterns that pair the ports named as a decoder's past and present are.
std::vector<StatePair> GuessStates(const PortNames& names);

}  // namespace omlite

#include "omlite/importers/state_pairs.h"

#include <algorithm>
#include <cctype>
#include <unordered_set>

namespace omlite {
namespace {

bool IsPattern(const StatePair& pair, const PortNames& names) {
  return std::ranges::count(pair.output, '*') == 1 && std::ranges::count(pair.input, '*') == 1 &&
         std::ranges::count(names.outputs, pair.output) == 0;
}

/// The two names with a `*` for the words that they end with alike.
std::optional<StatePair> PatternOf(const std::string& output, const std::string& input) {
  auto shared = static_cast<size_t>(
      std::mismatch(output.rbegin(), output.rend(), input.rbegin(), input.rend()).first - output.rbegin());
  while (shared > 0 && std::isalnum(static_cast<unsigned char>(output[output.size() - shared])) != 0)
    --shared;
  if (shared < 2) return std::nullopt;
  return StatePair{output.substr(0, output.size() - shared + 1) + '*',
                   input.substr(0, input.size() - shared + 1) + '*'};
}

}  // namespace

PortNames PortNamesOf(const Graph& graph) {
  PortNames names;
  for (const Value input : graph.inputs()) names.inputs.push_back(graph.info(input).name);
  for (const GraphOutput& output : graph.outputs()) names.outputs.push_back(output.name);
  return names;
}

std::vector<StatePair> ExpandStates(const std::vector<StatePair>& pairs, const PortNames& names) {
  const std::unordered_set<std::string_view> inputs(names.inputs.begin(), names.inputs.end());
  std::vector<StatePair> expanded;
  for (const StatePair& pair : pairs) {
    const size_t before = expanded.size();
    if (IsPattern(pair, names)) {
      const std::string_view head = std::string_view(pair.output).substr(0, pair.output.find('*'));
      const std::string_view tail = std::string_view(pair.output).substr(head.size() + 1);
      for (const std::string& output : names.outputs) {
        if (output.size() < head.size() + tail.size() || !output.starts_with(head) || !output.ends_with(tail))
          continue;
        std::string input = pair.input;
        input.replace(input.find('*'), 1, output, head.size(), output.size() - head.size() - tail.size());
        if (inputs.contains(input)) expanded.push_back({output, std::move(input)});
      }
    }
    if (expanded.size() == before) expanded.push_back(pair);
  }
  return expanded;
}

std::vector<StatePair> GuessStates(const PortNames& names) {
  constexpr size_t kMostPatterns = 4;
  std::vector<std::string> unpaired;
  std::ranges::copy_if(names.inputs, std::back_inserter(unpaired),
                       [](const std::string& name) { return name.starts_with("past"); });
  std::vector<StatePair> patterns;
  while (!unpaired.empty() && patterns.size() < kMostPatterns) {
    std::optional<StatePair> best;
    for (const std::string& output : names.outputs) {
      const auto pattern = output.starts_with("present") ? PatternOf(output, unpaired[0]) : std::nullopt;
      if (pattern && (!best || pattern->input.size() < best->input.size())) best = pattern;
    }
    if (!best) break;
    patterns.push_back(*best);
    std::unordered_set<std::string> paired = {unpaired[0]};
    for (const StatePair& pair : ExpandStates({*best}, names)) paired.insert(pair.input);
    std::erase_if(unpaired, [&](const std::string& name) { return paired.contains(name); });
  }
  return patterns;
}

}  // namespace omlite

#include "omlite/tools/cli/sizes_text.h"

#include <algorithm>

#include "omlite/base/text.h"
#include "omlite/tools/cli/terminal.h"

namespace omlite::tools {

std::string FormatRange(int64_t low, int64_t high) {
  return low == high ? std::to_string(low) : fmt::format("{}~{}", low, high);
}

std::string FormatDimension(const DimensionInfo& dimension) {
  // As a word of its own, a name that starts with a dash would be taken for a flag.
  std::string flag = fmt::format("--dim{}{}={}", dimension.name.starts_with('-') ? '=' : ' ',
                                 ShellWord(dimension.name), FormatRange(dimension.low, dimension.high));
  // Nobody asks for less than 1.
  const bool low_is_limit = !dimension.low_is_chosen && dimension.low > 1;
  if (dimension.high_is_chosen) return low_is_limit ? flag + "  (the model allows no less)" : flag;
  return flag + (low_is_limit ? "  (the model allows no other)" : "  (the model allows no more)");
}

std::string FormatDataBound(int64_t bound) {
  return fmt::format("--default_bound={}  (a run fails if its data gives a greater size)", bound);
}

std::string FormatRunSizes(const std::vector<RunSize>& sizes) {
  std::vector<std::string> items;
  items.reserve(sizes.size());
  for (const auto& [name, size, is_chosen] : sizes)
    items.push_back(fmt::format("{}={}{}", Escape(name), size, is_chosen ? "" : " (the greatest)"));
  const bool all_chosen = std::ranges::all_of(sizes, &RunSize::is_chosen);
  return "Sizes: " + Join(items) + (all_chosen ? "." : "; choose others with --dim NAME=N.");
}

Json RunSizesJson(const std::vector<RunSize>& sizes) {
  Json json = Json::Object();
  for (const RunSize& dimension : sizes) json.Set(dimension.name, dimension.size);
  return json;
}

}  // namespace omlite::tools

#include "omlite/tools/cli/terminal.h"
#include "omlite/tools/inspect/describe.h"

namespace omlite::tools {

Json MetadataJson(const Metadata& metadata) {
  Json object = Json::Object();
  for (const auto& [key, value] : metadata) object.Set(key, value);
  return object;
}

void AddMetadataRows(const Metadata& metadata, std::vector<std::vector<std::string>>& table) {
  constexpr size_t kMostShown = 72;
  for (const auto& [key, value] : metadata) {
    size_t shown = 0;
    while (shown < std::min(value.size(), kMostShown))
      shown += std::max<size_t>(HarmlessLength(std::string_view(value).substr(shown)), 1);
    const std::string rest = shown == value.size() ? "" : "... (" + FormatBytes(std::ssize(value)) + ")";
    table.push_back({"metadata", fmt::format("{}: {}{}", key, value.substr(0, shown), rest)});
  }
}

}  // namespace omlite::tools

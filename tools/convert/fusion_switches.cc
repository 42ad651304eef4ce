// --fusion_switch_file: atc's names for fusions, as omlite's passes.

#include <algorithm>

#include "omlite/base/error.h"
#include "omlite/base/json.h"
#include "omlite/tools/cli/terminal.h"
#include "omlite/tools/cli/values.h"
#include "omlite/tools/convert/atc_flags.h"
#include "omlite/tools/files/file.h"

namespace omlite::tools {
namespace {

using JsonKind = Json::Kind;

/// One of omlite's passes, with the starts of the names of atc's passes that do its work.
struct FusionFamily {
  const char* pass;
  const char* section;  ///< Whose ALL covers it. Empty for one that only its name switches.
  const char* starts;
};

constexpr FusionFamily kFusionFamilies[] = {
    {"fold-scales", "GraphFusion", "ConvBatchnorm ConvScale"},
    {"fold-padding", "GraphFusion", "PadConv2d"},
    {"normalizations", "GraphFusion", "LayerNorm Softmax"},
    {"activations", "GraphFusion", "Gelu Swish"},
    {"attention", "GraphFusion", "Attention"},
    {"epilogues", "UBFusion", "MatMulBiasAdd Relu TbeConv TbeMatmul TbeDepthwiseConvElemwise"},
    {"elementwise-fusion", "UBFusion", "TbeEltwise"},
    {"constant-folding", "", "constant_folding ConstantFolding"},
    {"common-subexpressions", "", "common_subexpression_elimination"}};

struct FusionSwitch {
  std::string section;  ///< Empty in the format of lines.
  std::string name;
  std::string state;
};

Result<std::vector<FusionSwitch>> ParseSwitches(const std::string& text) {
  std::vector<FusionSwitch> switches;
  if (Trim(text).starts_with('{')) {
    OMLITE_ASSIGN(const Json json, Json::Parse(text));
    if (json["Switch"].kind != JsonKind::kObject)
      return Error(Code::kInvalidArgument, "it has no object \"Switch\"");
    for (const Json& section : json["Switch"].items) {
      if (section.kind != JsonKind::kObject || (section.key != "GraphFusion" && section.key != "UBFusion"))
        return Error(Code::kInvalidArgument, "'{}' is not an object \"GraphFusion\" or \"UBFusion\"",
                     section.key);
      for (const Json& item : section.items) switches.push_back({section.key, item.key, item.text});
    }
    return switches;
  }
  for (const std::string& line : Split(text, '\n')) {
    const std::string content = line.substr(0, line.find('#'));
    const std::vector<std::string> parts = Split(content, ':');
    if (parts.empty()) continue;
    if (parts.size() != 2)
      return Error(Code::kInvalidArgument, "write the line '{}' as NAME:on or NAME:off", content);
    switches.push_back({"", parts[0], parts[1]});
  }
  return switches;
}

bool Covers(const FusionFamily& family, const std::string& name) {
  const auto starts = [&](const std::string& start) { return name.starts_with(start); };
  return name == family.pass || std::ranges::any_of(Split(family.starts, ' '), starts);
}

/// A name overrides ALL, and among names "off" wins.
bool IsSwitchedOff(const FusionFamily& family, const std::vector<FusionSwitch>& switches) {
  std::optional<bool> by_name;
  bool by_all = false;
  for (const auto& [section, name, state] : switches) {
    if (Covers(family, name)) by_name = by_name.value_or(false) || state == "off";
    if (name == "ALL" && *family.section != '\0' && (section.empty() || section == family.section))
      by_all = state == "off";
  }
  return by_name.value_or(by_all);
}

}  // namespace

Result<std::vector<std::string>> ReadFusionSwitches(const std::string& path) {
  OMLITE_ASSIGN(const std::string text, ReadTextFile(path));
  const auto switches = ParseSwitches(text);
  OMLITE_TRY(At(path, switches.status()));
  for (const FusionSwitch& entry : *switches) {
    if (entry.state != "on" && entry.state != "off")
      return Error(Code::kInvalidArgument, "{}: '{}' must be \"on\" or \"off\"", path, entry.name);
    const auto covers = [&](const FusionFamily& family) { return Covers(family, entry.name); };
    if (entry.name != "ALL" && std::ranges::none_of(kFusionFamilies, covers))
      Print("Note: omlite has no fusion like {}, so its switch has no effect\n", Escape(entry.name));
  }
  std::vector<std::string> passes;
  for (const FusionFamily& family : kFusionFamilies)
    if (IsSwitchedOff(family, *switches)) passes.emplace_back(family.pass);
  if (!passes.empty()) Print("Note: {} switches off {}\n", Escape(path), Join(passes));
  return passes;
}

}  // namespace omlite::tools

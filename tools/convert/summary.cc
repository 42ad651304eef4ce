#include <algorithm>

#include "omlite/tools/cli/sizes_text.h"
#include "omlite/tools/cli/terminal.h"
#include "omlite/tools/convert/reports.h"
#include "omlite/tools/files/file.h"

namespace omlite::tools {
namespace {

using SummaryRows = std::vector<std::vector<std::string>>;

void AddPortRows(const char* role, std::span<const CompileSummary::Port> ports, SummaryRows& rows) {
  // An axis that data sizes is shown at its bound, and one that is too long to read as its range.
  constexpr size_t kLongestExpression = 60;
  for (const auto& [name, type, sized_by_data, sizes] : ports) {
    std::vector<std::string> axes;
    for (const Dim& size : sizes) {
      std::string& text = axes.emplace_back(ToString(size.depends_on_data() ? size.high() : size));
      if (size.variable() == nullptr && text.size() > kLongestExpression)
        text = FormatRange(std::max<int64_t>(size.low(), 0), size.high());
    }
    rows.push_back({role, fmt::format("{}: {}[{}]{}", name, Name(type.dtype), Join(axes, ","),
                                      sized_by_data ? " at most" : "")});
  }
}

void AddSizeRows(const CompileSummary& summary, SummaryRows& rows) {
  for (const auto& [range, low_is_chosen, high_is_chosen, axes] : summary.dimensions)
    rows.push_back({"dimension", FormatDimension({range.name, range.low, range.high, false, low_is_chosen,
                                                  high_is_chosen})});
  if (summary.data_bound) rows.push_back({"from data", FormatDataBound(*summary.data_bound)});
}

std::string ListFusions(const CompileSummary& summary) {
  std::vector<std::string> items;
  for (const CompileSummary::Rewrites& rewrites : summary.rewrites)
    if (rewrites.fusion) items.push_back(fmt::format("{} {}", rewrites.count, rewrites.rule));
  return items.empty() ? "none" : Join(items);
}

/// A row for each operator and reason.
void AddFallbackRows(const CompileSummary& summary, SummaryRows& rows) {
  std::vector<CompileSummary::Fallback> groups;
  for (const CompileSummary::Fallback& fallback : summary.fallbacks) {
    auto group = std::find_if(groups.begin(), groups.end(), [&](const auto& known) {
      return known.op == fallback.op && known.reason == fallback.reason;
    });
    if (group == groups.end()) group = groups.insert(group, {fallback.op, {}, fallback.reason});
    for (const std::string& node : fallback.nodes)
      if (group->nodes.empty() || group->nodes.back() != node) group->nodes.push_back(node);
  }
  if (groups.empty()) rows.push_back({"fallbacks", "none"});
  for (const auto& [op, nodes, reason] : groups) {
    const std::string where = nodes.empty() ? "" : " for " + JoinSome(nodes, 3);
    rows.push_back({"fallback", fmt::format("{}{}: {}", op, where, reason)});
  }
}

void AddPrecisionRows(const CompileSummary::Narrowing& narrowing, SummaryRows& rows) {
  if (!narrowing.applied) return;
  rows.push_back({"precision", fmt::format("fp16 where it is safe: {} of {}; a run that overflows fails",
                                           narrowing.half_products, Plural(narrowing.products, "product"))});
  for (const auto& [reason, nodes] : narrowing.kept)
    rows.push_back({"kept in f32", fmt::format("{}: {}", reason, JoinSome(nodes, 2))});
  if (narrowing.kept.empty()) return;
  rows.push_back({"on a board",
                  "write the list with --write_keep_dtype=FILE, and give atc "
                  "--precision_mode_v2=cube_fp16in_fp32out --keep_dtype=FILE"});
}

}  // namespace

void PrintSummary(const CompileSummary& summary, const CompileOptions& options) {
  SummaryRows rows = {{"profile", summary.profile}};
  if (summary.gears > 1) rows.push_back({"gears", fmt::format("{}; the largest is shown", summary.gears)});
  AddPortRows("input", summary.inputs, rows);
  AddPortRows("output", summary.outputs, rows);
  constexpr size_t kMostStates = 6;
  const size_t listed = summary.states.size() > kMostStates ? kMostStates - 2 : summary.states.size();
  AddPortRows("state", std::span(summary.states).first(listed), rows);
  if (listed < summary.states.size())
    rows.push_back({"state", fmt::format("and {} more", summary.states.size() - listed)});
  AddSizeRows(summary, rows);
  for (const std::string& note : summary.notes) rows.push_back({"note", note});
  AddPrecisionRows(summary.narrowing, rows);
  if (const auto& samples = options.precision.calibration)
    rows.push_back({"calibration", Plural(samples->size(), "sample")});
  rows.push_back({"fusions", ListFusions(summary)});
  rows.push_back({"tasks", FormatTasks(summary.core_tasks, std::ssize(summary.fallbacks), summary.core_macs,
                                       summary.macs)});
  AddFallbackRows(summary, rows);
  rows.push_back({"arena", FormatBytes(summary.arena_bytes) + "; lower bound " +
                               FormatBytes(summary.arena_lower_bound_bytes)});
  rows.push_back(
      {"file", FormatBytes(summary.file_bytes) + ", of which weights " + FormatBytes(summary.weight_bytes)});
  PrintTable(rows);
}

Status WriteKeptNodes(const CompileSummary& summary, const std::string& path) {
  if (!summary.narrowing.applied) {
    return {
        Code::kInvalidArgument,
        "--write_keep_dtype lists what a chip's default precision keeps; give a chip as --soc_version, and "
        "no precision mode"};
  }
  std::string text;
  for (const std::string& line : summary.narrowing.keep_dtype) text += line + "\n";
  return WriteFile(path, text);
}

}  // namespace omlite::tools

#include "omlite/compiler/conversion.h"

#include <algorithm>

#include "omlite/backend/profiles/profile_file.h"
#include "omlite/base/text.h"
#include "omlite/compiler/intermediates.h"
#include "omlite/compiler/plan.h"
#include "omlite/compiler/precision.h"
#include "omlite/compiler/states.h"
#include "omlite/graph/partition/partition.h"
#include "omlite/graph/passes/pipeline.h"
#include "omlite/graph/text.h"
#include "omlite/graph/verify.h"
#include "omlite/importers/aipp.h"

namespace omlite::compiler {
namespace {

std::string Quoted(const std::vector<std::string>& names) {
  std::string text;
  for (const std::string& name : names) text += (text.empty() ? "" : ", ") + Quote(name);
  return text;
}

std::vector<CompileSummary::Port> Describe(const std::vector<schedule::Port>& ports) {
  std::vector<CompileSummary::Port> result;
  result.reserve(ports.size());
  for (const schedule::Port& port : ports) {
    const Dims& shape = port.type.shape;
    result.push_back(
        {port.name, port.room().bound(), std::ranges::any_of(shape, &Dim::depends_on_data), shape});
  }
  return result;
}

/// As properties: the dimensions that ended with one size, where a flag could give them others.
std::vector<std::pair<std::string, std::string>> NamesOfFixed(const std::vector<OpenDimension>& dimensions) {
  std::vector<std::pair<std::string, std::string>> names;
  for (const auto& [range, low_is_chosen, high_is_chosen, axes] : dimensions) {
    if (range.low != range.high || !(low_is_chosen || high_is_chosen)) continue;
    for (const auto& [input, axis] : axes) names.emplace_back(om::DimensionKey(input, axis), range.name);
  }
  return names;
}

CompileSummary Summarize(const om::Plan& plan, const std::vector<passes::RewriteCount>& rewrites) {
  CompileSummary summary{.arena_bytes = plan.arena_bytes,
                         .arena_lower_bound_bytes = plan.arena_lower_bound_bytes};
  for (const auto& variable : plan.variables) {
    if (variable.from_data && variable.high_is_chosen)
      summary.data_bound = std::max(summary.data_bound.value_or(0), variable.high);
  }
  for (const passes::RewriteCount& entry : rewrites) {
    summary.rewrites.push_back({std::string(entry.pass), std::string(entry.rule), entry.count, entry.fusion});
  }
  ForEachLeafTask(plan.tasks, [&](const om::Task& task) {
    summary.macs = CheckedAdd(summary.macs, task.macs).value_or(INT64_MAX);
    if (IsOnCore(task)) {
      ++summary.core_tasks;
      summary.core_macs = CheckedAdd(summary.core_macs, task.macs).value_or(INT64_MAX);
    } else {
      summary.fallbacks.push_back({task.op, task.nodes, task.fallback_reason});
    }
  });
  return summary;
}

}  // namespace

Conversion::Conversion(const CompileOptions& options, const Profile& profile)
    : options_(&options), contents_(std::make_shared<CompiledModel::Contents>()) {
  contents_->image.profile = profile;
  for (const auto& [key, value] : options.properties) AddProperty({key, value});
}

Result<Conversion> Conversion::Start(const CompileOptions& options) {
  OMLITE_TRY(passes::CheckPassNames(options.disabled_passes));
  if (options.profile != nullptr) return Conversion(options, *options.profile);
  OMLITE_ASSIGN(const Profile profile, LoadProfile(options.soc_version));
  return Conversion(options, profile);
}

Status Conversion::Add(Graph graph, std::span<const NodeVerdict> nodes) {
  om::Image& image = contents_->image;
  OMLITE_TRY(Verify(graph));
  if (!options_->aipp.empty()) {
    std::vector<AippInput> images;
    Result<Graph> preprocessing = InsertAipp(graph, options_->aipp, &images);
    OMLITE_TRY(At("--insert_op_conf", preprocessing.status()));
    graph = *std::move(preprocessing);
    for (const auto& [name, is_dynamic, fields] : images) {
      if (image.plans.empty()) AddProperty({om::AippInputKey(name), is_dynamic ? "dynamic" : "static"});
      AddProperty({om::AippFieldsKey(name, image.plans.size()), fields});
    }
  }
  passes::Provenance provenance(graph);
  OMLITE_ASSIGN(graph, RetypePorts(std::move(graph), *options_));
  OMLITE_ASSIGN(const auto feedbacks, FindFeedbacks(graph, options_->states));

  std::vector<passes::RewriteCount> rewrites;
  std::optional<precision::NarrowingReport> narrowing;
  int64_t room = passes::FoldingRoom(graph);
  // Calibration runs a model of its own, whose errors should suggest the same flags.
  CompileOptions named = *options_;
  named.properties = NamesOfFixed(dimensions_);
  OMLITE_ASSIGN(graph, OptimizeAtPrecision(std::move(graph), nodes, named,
                                           {image.profile, options_->disabled_passes, &rewrites,
                                            options_->progress, &provenance, passes::Phase::kBoth, &room},
                                           narrowing));
  std::string text = options_->keep_graph_text ? Print(graph, {.comments = true}) : "";
  OMLITE_ASSIGN(schedule::Schedule tasks,
                schedule::Partition(std::move(graph), image.profile, feedbacks, options_->progress));
  OMLITE_ASSIGN(const memory::Arena arena, memory::PlanArena(tasks));
  const std::vector<Intermediate> intermediates = FindIntermediates(tasks, arena, provenance);
  auto inputs = Describe(tasks.inputs);
  auto outputs = Describe(tasks.outputs);
  auto states = Describe(tasks.states);
  OMLITE_TRY(AddPlan(std::move(tasks), arena, intermediates, image));
  if (narrowing) TrapOverflows(*narrowing, image.plans.back().tasks);

  if (image.plans.size() == 1 || arena.bytes > contents_->summary.arena_bytes) {
    contents_->summary = Summarize(image.plans.back(), rewrites);
    if (narrowing) contents_->summary.narrowing = DescribeNarrowing(*narrowing, nodes);
    contents_->summary.inputs = std::move(inputs);
    contents_->summary.outputs = std::move(outputs);
    contents_->summary.states = std::move(states);
    contents_->summary.graph_text = std::move(text);
  }
  return Ok();
}

Status Conversion::CheckFallbacks() const {
  if (!options_->no_fallback) return Ok();
  std::string list;
  ForEachLeafTask(image().plans.back().tasks, [&](const om::Task& task) {
    if (IsOnCore(task)) return;
    list += fmt::format("\n  {}{}{}: {}", task.op, task.nodes.empty() ? "" : " for ", Quoted(task.nodes),
                        task.fallback_reason);
  });
  if (list.empty()) return Ok();
  return Error(Code::kUnsupported, "--no_fallback forbids AI CPU tasks, but on {} the model needs these:{}",
               image().profile.name.data(), list);
}

Result<CompiledModel> Conversion::Finish() && {
  CompileSummary& summary = contents_->summary;
  summary.profile = image().profile.name.data();
  for (auto& [key, name] : NamesOfFixed(dimensions_)) AddProperty({std::move(key), std::move(name)});
  summary.dimensions = std::move(dimensions_);
  summary.notes = std::move(notes_);
  int64_t state_bytes = 0;
  for (const om::State& state : image().states)
    state_bytes = std::max(state_bytes, RoundUp(state.offset + state.type.bytes(), kAlignment));
  summary.arena_bytes += state_bytes;
  summary.arena_lower_bound_bytes += state_bytes;
  summary.gears = std::ssize(image().plans);
  summary.weight_bytes = image().weights.bytes();
  OMLITE_ASSIGN(summary.file_bytes, om::FileBytes(image()));
  return CompiledModel(std::move(contents_));
}

}  // namespace omlite::compiler

#include <array>
#include <set>

#include <map>
#include "omlite/engine/states.h"
#include "omlite/models/contents.h"
#include "omlite/models/properties.h"
#include "omlite/tools/cli/sizes_text.h"
#include "omlite/tools/cli/terminal.h"
#include "omlite/tools/inspect/describe.h"

namespace omlite::tools {
namespace {

using TaskKind = om::LoadedTask::Kind;
using Table = std::vector<std::vector<std::string>>;

/// The AI CPU also decides branches, loops and sizes.
const char* EngineOf(const om::LoadedTask& task) {
  return task.kind == TaskKind::kCore ? "ai_core" : "ai_cpu";
}

const char* KindOf(const om::LoadedTask& task) {
  constexpr std::array kNames = {"tile_program", "kernel", "branch", "loop", "size"};
  return kNames[static_cast<size_t>(task.kind)];
}

Metadata MetadataOf(const Model& model) {
  Metadata metadata;
  for (const auto& [key, value] : model.metadata()) metadata.emplace(key, value);
  return metadata;
}

struct Totals {
  int64_t core_tasks = 0;
  int64_t cpu_tasks = 0;
  int64_t macs = 0;
  int64_t core_macs = 0;

  explicit Totals(const om::LoadedPlan& plan) {
    for (const om::LoadedTask& task : plan.tasks) {
      if (task.kind == TaskKind::kSize) continue;
      macs = CheckedAdd(macs, task.macs).value_or(INT64_MAX);
      if (task.kind == TaskKind::kCore) core_macs = CheckedAdd(core_macs, task.macs).value_or(INT64_MAX);
      ++(task.kind == TaskKind::kCore ? core_tasks : cpu_tasks);
    }
  }
};

Json TensorsJson(std::span<const TensorInfo> tensors) {
  Json list = Json::Array();
  for (const TensorInfo& tensor : tensors) {
    Json item = Json::Object();
    item.Set("name", tensor.name).Set("type", Name(tensor.dtype)).Set("shape", Json::ArrayOf(tensor.shape));
    item.Set("least_shape", Json::ArrayOf(tensor.least_shape));
    item.Set("bytes", tensor.bytes).Set("sized_by_data", tensor.sized_by_data);
    list.Append(std::move(item));
  }
  return list;
}

Json TaskJson(const om::LoadedTask& task) {
  Json item = Json::Object();
  item.Set("op", task.op).Set("engine", EngineOf(task)).Set("kind", KindOf(task));
  item.Set("macs", task.macs).Set("nodes", Json::ArrayOf(task.nodes));
  if (task.kind == TaskKind::kCore) item.Set("program", task.program).Set("blocks", task.blocks);
  if (task.kind == TaskKind::kCpu)
    item.Set("kernel", task.kernel->name).Set("fallback_reason", task.fallback_reason);
  if (task.kind == TaskKind::kBranch) item.Set("else_begin", task.else_begin);
  if (task.kind == TaskKind::kBranch || task.kind == TaskKind::kLoop) item.Set("end", task.end);
  return item;
}

/// The inputs' dimensions, those that ended with one size included, and then the sizes from data.
std::vector<DimensionInfo> ListDimensions(const om::Contents& contents, const om::LoadedPlan& plan) {
  std::map<std::string_view, std::string_view> properties;
  for (const auto& [key, value] : contents.properties) properties.emplace(key, value);
  std::vector<DimensionInfo> list;
  std::set<std::string_view> listed;
  for (const TensorInfo& input : plan.inputs.infos) {
    for (size_t axis = 0; axis < input.shape.size(); ++axis) {
      const auto name = properties.find(om::DimensionKey(std::string(input.name), axis));
      if (name != properties.end() && listed.insert(name->second).second)
        list.push_back({name->second, input.shape[axis], input.shape[axis], false, true, true});
    }
  }
  list.insert(list.end(), plan.sizes.variables.begin(), plan.sizes.variables.end());
  return list;
}

Json DimensionsJson(const std::vector<DimensionInfo>& dimensions) {
  Json list = Json::Array();
  for (const DimensionInfo& dimension : dimensions) {
    Json item = Json::Object();
    item.Set("name", dimension.name).Set("low", dimension.low).Set("high", dimension.high);
    item.Set("from_data", dimension.from_data);
    list.Append(std::move(item));
  }
  return list;
}

void AddDimensionRows(const std::vector<DimensionInfo>& dimensions, Table& table) {
  int64_t data_bound = -1;
  for (const DimensionInfo& dimension : dimensions) {
    if (!dimension.from_data) table.push_back({"dimension", FormatDimension(dimension)});
    if (dimension.from_data && dimension.high_is_chosen) data_bound = std::max(data_bound, dimension.high);
  }
  if (data_bound >= 0) table.push_back({"from data", FormatDataBound(data_bound)});
}

/// An axis is a dimension's name, the range that follows from those, or a number. `entries` may be empty.
std::string DescribeTensor(const TensorInfo& tensor, om::SizeEntries entries, const om::SizeTable& sizes) {
  std::vector<std::string> axes;
  for (size_t axis = 0; axis < tensor.shape.size(); ++axis) {
    if (entries.empty() || sizes.from_data[entries[axis]]) {
      axes.push_back(std::to_string(tensor.shape[axis]));
    } else if (sizes.IsInputVariable(entries[axis])) {
      axes.emplace_back(sizes.variables[entries[axis]].name);
    } else {
      axes.push_back(FormatRange(tensor.least_shape[axis], tensor.shape[axis]));
    }
  }
  return fmt::format("{}: {}[{}]{}", tensor.name, Name(tensor.dtype), Join(axes, ","),
                     tensor.sized_by_data ? " at most" : "");
}

void AddTensorRows(const om::Contents& contents, const om::LoadedPlan& plan, Table& table) {
  for (const auto& [role, ports] : {std::pair("input", &plan.inputs), std::pair("output", &plan.outputs)}) {
    for (size_t i = 0; i < ports->size(); ++i)
      table.push_back({role, DescribeTensor(ports->infos[i], ports->places[i].sizes, plan.sizes)});
  }
  for (size_t i = 0; i < contents.states.size(); ++i)
    table.push_back({"state", DescribeTensor(contents.states.infos[i], engine::AxesOfState(contents, plan, i),
                                             plan.sizes)});
}

void AddGearRows(const Model& model, size_t shown, Table& table) {
  for (size_t gear = 0; gear < model.gear_count(); ++gear) {
    std::vector<std::string> shapes;
    for (const TensorInfo& input : model.inputs(gear)) shapes.push_back(ToString(input.shape));
    table.push_back(
        {fmt::format("gear {}", gear), Join(shapes, " ") + (gear == shown ? " (described here)" : "")});
  }
}

void PrintTasks(const om::LoadedPlan& plan) {
  Table table = {{"task", "engine", "operator", "blocks", "macs", "ONNX nodes"}};
  std::vector<size_t> open_ends;
  for (size_t i = 0; i < plan.tasks.size(); ++i) {
    const om::LoadedTask& task = plan.tasks[i];
    while (!open_ends.empty() && open_ends.back() <= i) open_ends.pop_back();
    const std::string reason = task.fallback_reason.empty() ? "" : fmt::format(" ({})", task.fallback_reason);
    table.push_back({std::to_string(i), EngineOf(task),
                     std::string(2 * open_ends.size(), ' ').append(task.op),
                     task.kind == TaskKind::kCore ? std::to_string(task.blocks) : "",
                     task.macs == 0 ? "" : FormatCount(task.macs),
                     JoinSome({task.nodes.begin(), task.nodes.end()}, 4) + reason});
    open_ends.push_back(task.end);
  }
  Write("\n");
  PrintTable(table);
}

}  // namespace

Json OfflineModelJson(const Model& model, size_t gear) {
  const om::Contents& contents = model.contents();
  Json gears = Json::Array();
  for (size_t i = 0; i < model.gear_count(); ++i) {
    Json item = Json::Object();
    item.Set("inputs", TensorsJson(model.inputs(i))).Set("outputs", TensorsJson(model.outputs(i)));
    gears.Append(std::move(item));
  }
  Json tasks = Json::Array();
  for (const om::LoadedTask& task : contents.plans[gear].tasks) tasks.Append(TaskJson(task));

  Json json = Json::Object();
  json.Set("format", "om").Set("format_version", contents.format_version).Set("profile", model.profile());
  json.Set("inputs", TensorsJson(model.inputs(gear))).Set("outputs", TensorsJson(model.outputs(gear)));
  json.Set("states", TensorsJson(model.states())).Set("gear", gear).Set("gears", std::move(gears));
  json.Set("dimensions", DimensionsJson(ListDimensions(contents, contents.plans[gear])));
  json.Set("arena_bytes", model.arena_bytes())
      .Set("arena_lower_bound_bytes", contents.arena_lower_bound_bytes);
  json.Set("worker_bytes", model.worker_bytes()).Set("weight_bytes", model.weight_bytes());
  json.Set("file_bytes", contents.file_bytes).Set("programs", contents.programs.size());
  json.Set("metadata", MetadataJson(MetadataOf(model)));
  json.Set("macs", Totals(contents.plans[gear]).macs).Set("tasks", std::move(tasks));
  return json;
}

void PrintKernels(const Model& model) {
  std::set<std::string> names;
  for (const om::LoadedPlan& plan : model.contents().plans) {
    for (const om::LoadedTask& task : plan.tasks) {
      if (task.kind == TaskKind::kCpu) names.insert(task.kernel->name);
    }
  }
  Print("{}\n", names.empty() ? "no_kernels" : Join({names.begin(), names.end()}, ","));
}

void PrintOfflineModel(const Model& model, size_t gear, bool with_tasks) {
  const om::Contents& contents = model.contents();
  const Totals totals(contents.plans[gear]);
  const auto exactly = [](size_t bytes) { return fmt::format("{} ({} bytes)", FormatBytes(bytes), bytes); };
  Table table = {{"profile", std::string(model.profile())}};
  AddTensorRows(contents, contents.plans[gear], table);
  AddDimensionRows(ListDimensions(contents, contents.plans[gear]), table);
  if (model.gear_count() > 1) AddGearRows(model, gear, table);
  AddMetadataRows(MetadataOf(model), table);
  table.push_back({"tasks", FormatTasks(totals.core_tasks, totals.cpu_tasks, totals.core_macs, totals.macs)});
  table.push_back({"arena", exactly(model.arena_bytes()) + "; lower bound " +
                                FormatBytes(contents.arena_lower_bound_bytes)});
  table.push_back({"each thread", exactly(model.worker_bytes())});
  table.push_back({"weights", FormatBytes(model.weight_bytes())});
  table.push_back({"file", fmt::format("{}, format version {}", FormatBytes(contents.file_bytes),
                                       contents.format_version)});
  PrintTable(table);
  if (with_tasks) PrintTasks(contents.plans[gear]);
}

}  // namespace omlite::tools
